package main

import (
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/outboxgen/outboxgen/internal/doctest"
)

const (
	bank = `source: bank
types:
  money: {fields: {cents: int32}}
events:
  payment_captured: {fields: {total: money, wait: {type: int64, go_type: example.com/bank/private.Wait}}}
  refunded: {fields: {id: uuid}}
`
	common   = "types: {money: {fields: {cents: int32}}}\n"
	ledger   = "consumers: {ledger: {events: [bank.payment_captured]}}\n"
	fromPath = "imports: {bank: ../bank/outbox.yaml}\n"
	fromGit  = "imports: {bank: {git: ../bank, ref: main}}\n"
)

// release commits yaml to the repository beside the module.
func release(t *testing.T, repository, yaml string) {
	t.Helper()
	write(t, "../"+repository+"/outbox.yaml", yaml)
	git(t, "cd ../"+repository+" && git init -q -b main && git add . && git commit -qm change")
}

func TestAnImportStaysPinnedUntilUpdate(t *testing.T) {
	for _, imports := range []string{fromPath, fromGit} {
		inModule(t, imports+ledger)
		release(t, "bank", bank)
		if imports == fromGit {
			outboxgen(t, "generate", 1, `outbox.yaml:1:11: import "bank": outbox.lock has not pinned it; run `)
			outboxgen(t, "update", 0, "bank: pinned")
		}
		outboxgen(t, "generate", 0)
		if printed := read(t, "outbox/events/bank/events.gen.go"); strings.Contains(printed, "private") || strings.Contains(printed, "Refunded") {
			t.Errorf("the package has what the consumer does not need:\n%s", printed)
		}
		outboxgen(t, "update", 0, "bank: unchanged")

		release(t, "bank", strings.Replace(bank, "uuid", "date", 1))
		outboxgen(t, "update", 0, "no change to the shapes that this service uses")
		release(t, "bank", strings.Replace(bank, "cents: int32", "cents: int64, code: {type: string, optional: true}", 1))
		outboxgen(t, "check", 0)
		outboxgen(t, "update bank", 0, "bank: updated\n"+
			"  WIRE BREAK: type-widened at bank.money.cents: int32 -> int64 (in bank.payment_captured)\n"+
			"  compatible: optional-field-added at bank.money.code: none -> optional string (in bank.payment_captured)\n")

		before := tree(t, ".")
		release(t, "bank", strings.Replace(bank, "payment_captured", "payment_taken", 1))
		outboxgen(t, "update", 1, `outbox.yaml:2:31: the contract of bank has no event "bank.payment_captured"`)
		git(t, "rm -rf ../bank")
		outboxgen(t, "generate", 0)
		if !maps.Equal(tree(t, "."), before) {
			t.Error("files changed")
		}
		write(t, "outbox.lock", "\uFEFF"+strings.ReplaceAll(read(t, "outbox.lock"), "\n", "\r\n"))
		outboxgen(t, "check", 0)

		write(t, "outbox.yaml", shop)
		outboxgen(t, "generate", 0)
		if _, err := os.Stat("outbox/events/bank"); err == nil || strings.Contains(read(t, "outbox.lock"), "bank") {
			t.Error("a removed import left something behind")
		}
	}
}

func TestARefMayBeATagACommitOrNothing(t *testing.T) {
	inModule(t, "")
	release(t, "bank", bank)
	first := git(t, "cd ../bank && git tag -am v1 v1 && git rev-parse HEAD")
	release(t, "bank", strings.Replace(bank, "int32", "date", 1))
	for ref, want := range map[string]string{", ref: v1": "cents: int32", ", ref: " + first: "cents: int32", "": "cents: date"} {
		write(t, "outbox.yaml", "imports: {bank: {git: ../bank"+ref+"}}\n"+ledger)
		outboxgen(t, "generate", 1, "has not pinned it")
		if outboxgen(t, "update", 0); !strings.Contains(read(t, "outbox.lock"), want) {
			t.Errorf("%s: the lock file lacks %s", ref, want)
		}
	}
	outboxgen(t, "update bnak", 2, `no import "bnak"`)
	write(t, "outbox.yaml", "imports: {bank: {git: ../bank, ref: nowhere}}\n"+ledger)
	outboxgen(t, "update", 2, `fetching nowhere of the import "bank"`)
}

func TestMistakenImportsAreRefused(t *testing.T) {
	inModule(t, "")
	release(t, "bank", bank)
	write(t, "bad.yaml", "types: {t: {}}")
	for yaml, want := range map[string]string{
		"imports: {bank: {git: --upload-pack=x}}":                       "not start with -",
		"imports: {bank: {git: ../bank, ref: --upload-pack=x}}":         "must be a branch, a tag or a full commit hash",
		"imports: {bank: {git: ../bank, ref: 'main:refs/heads/x'}}":     "must be a branch, a tag or a full commit hash",
		"imports: {bank: {git: 'file://me:hunter2@localhost/nowhere'}}": "holds a password",
		"imports: {bank: {git: 'file://me:hunter2%@localhost/x'}}":      "holds a password",
		"imports: {bank: {git: ../bank, path: ../x.yaml}}":              "outside the repository",
		"imports: {bank: {git: ../bank, path: x.yaml}}":                 "x.yaml in commit",
		"imports: {bank: {path: x.yaml, ref: main}}":                    "ref needs git",
		"imports: {bank: nowhere.yaml}":                                 "nowhere.yaml",
		"imports: {bank: bad.yaml}":                                     "the imported file is invalid: bad.yaml:1:9",
		"imports: {Bank: x.yaml}":                                       "lower-case",
		"imports: {func: x.yaml}":                                       "will not do",

		fromPath + "types: {t: {fields: {f: bank.mony}}}":                                                             `did you mean "bank.money"?`,
		fromPath + "destinations: {d: {transport: custom, events: [bank.refunded]}}":                                  "cannot be emitted",
		"imports: {a: &b ../bank/outbox.yaml, b: *b}\nconsumers: {c: {events: [a.refunded, b.refunded]}}":             "are the same event",
		fromPath + "source: s\nevents: {bank_refunded: {}}\nconsumers: {c: {events: [bank.refunded, bank_refunded]}}": "Go name BankRefunded",
	} {
		write(t, "outbox.yaml", yaml)
		if out := outboxgen(t, "update", 1, want); strings.Contains(out, "hunter2") {
			t.Errorf("the password was printed: %s", out)
		}
	}
}

func TestImportCyclesAreRefused(t *testing.T) {
	inModule(t, shop+"imports: {me: outbox.yaml}")
	outboxgen(t, "generate", 1, "import cycle: outbox.yaml > outbox.yaml")

	write(t, "outbox.yaml", shop+"imports: {bank: bank.yaml}")
	write(t, "bank.yaml", bank+"output: bank\n")
	outboxgen(t, "generate", 0)
	write(t, "bank.yaml", bank+"output: bank\nimports: {shop: outbox.yaml}")
	outboxgen(t, "generate -f bank.yaml", 1, "import cycle: bank.yaml > outbox.yaml > bank.yaml", "no `source`", "output: inbox", "database: {table_prefix: inbox_}")

	// The way round it that the message gives.
	write(t, "bank.yaml", bank+"output: bank\n")
	write(t, "inbox.yaml", "output: inbox\ndatabase: {table_prefix: inbox_}\nimports: {shop: outbox.yaml}\nconsumers: {c: {events: [shop.paid]}}")
	outboxgen(t, "update -f inbox.yaml", 0)

	onBranch(t, shop)
	write(t, "../bank/go.mod", "module bank\n")
	write(t, "../bank/outbox.yaml", bank+"imports: {shop: {git: .., ref: main, path: cửa hàng/outbox.yaml}}")
	outboxgen(t, "update -f ../bank/outbox.yaml", 0)
	release(t, "bank", read(t, "../bank/outbox.yaml"))
	write(t, "outbox.yaml", shop+fromGit)
	outboxgen(t, "update", 1, `import cycle: it imports the source "shop" in turn`, "second YAML file")
}

func TestTheTypesOfAnImportsImportsComeAsItPinnedThem(t *testing.T) {
	inModule(t, fromGit+ledger)
	release(t, "common", common)
	write(t, "../bank/go.mod", "module bank\n")
	write(t, "../bank/outbox.yaml", "source: bank\nimports: {common: {git: ../common}}\nevents: {payment_captured: {fields: {total: common.money}}}")
	outboxgen(t, "update -f ../bank/outbox.yaml", 0)
	release(t, "bank", read(t, "../bank/outbox.yaml"))
	git(t, "rm -rf ../common")
	outboxgen(t, "update", 0)
	if printed := read(t, "outbox/events/bank/types.gen.go"); !strings.Contains(printed, "type CommonMoney struct {\n\tCents int32") {
		t.Errorf("got\n%s", printed)
	}
}

func TestTheDocumentedImportsWorkAndASharedTypeCanBreakOwnEvents(t *testing.T) {
	inModule(t, strings.Replace(doctest.Blocks(t, "docs/imports.md", "yaml")[0], "https://example.com/shop/payments.git", "../bank", 1))
	release(t, "bank", bank)
	write(t, "../common/outbox.yaml", common)
	documented(t, "docs/imports.md")
	git(t, "git init -q -b main && git add outbox.* && git commit -qm start")

	write(t, "../common/outbox.yaml", strings.Replace(common, "int32", "decimal", 1))
	outboxgen(t, "update payments", 0)
	outboxgen(t, "breaking --against main", 0)
	outboxgen(t, "update", 0, "WIRE BREAK: type-changed at common.money.cents")
	outboxgen(t, "breaking --against main", 1, "outbox.yaml:4:3: type-changed at common.money.cents", "events: order_paid")
}

func TestImportedPayloadsRunAndAreToldApartBySource(t *testing.T) {
	t.Chdir(doctest.Module(t, "example.com/app"))
	write(t, "outbox.yaml", doctest.Read(t, "cmd/outboxgen/testdata/importer/outbox.yaml"))
	write(t, "main.go", doctest.Read(t, "cmd/outboxgen/testdata/importer/main.go"))
	write(t, "all.yaml", doctest.Read(t, "templates/outbox/testdata/alltypes/outbox.yaml"))
	write(t, "bank.yaml", "source: bank\nevents: {presence: {fields: {n: int32}}}")
	outboxgen(t, "generate", 0)
	want := doctest.Read(t, "cmd/outboxgen/testdata/importer/want.txt")
	if got := doctest.Shell(t, ".", "go run -ldflags=-w ."); got+"\n" != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
