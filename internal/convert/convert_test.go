package convert_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/outboxgen/outboxgen/internal/convert"
	"github.com/outboxgen/outboxgen/internal/doctest"
	"github.com/outboxgen/outboxgen/internal/generate"
)

//go:generate go test -run TestTheFixturesGiveTheGoldenFiles . -update

var update = flag.Bool("update", false, "rewrite the golden files")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(name)
	must(t, err)
	return content
}

func write(t *testing.T, name, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(name), 0o777))
	must(t, os.WriteFile(name, []byte(content), 0o666))
}

func fixtures(t *testing.T) convert.Result {
	t.Chdir("testdata")
	result, err := convert.Files(strings.Fields(
		"shop/order/placed.schema.json wiki/page/move/1.0.0.yaml odd/values.json odd/all.json odd/changed.json odd/draft4.json"))
	must(t, err)
	return result
}

func TestTheFixturesGiveTheGoldenFiles(t *testing.T) {
	result := fixtures(t)
	for name, got := range map[string]string{"want.yaml": string(result.YAML), "want.txt": strings.Join(result.Notes, "\n") + "\n"} {
		if *update {
			write(t, name, got)
		} else if got != string(read(t, name)) {
			t.Errorf("testdata/%s differs; run make generate and read the diff. Got:\n%s", name, got)
		}
	}
}

// echo decodes, validates and encodes again each line's payload.
const echo = `package main

import ("encoding/json"; "fmt"; "os"; "example.com/app/outbox/events")

func main() {
	for in := json.NewDecoder(os.Stdin); in.More(); {
		var line [2]json.RawMessage
		_ = in.Decode(&line)
		event := map[string]events.Event{%s}[string(line[0])]
		err := json.Unmarshal(line[1], event)
		if err == nil { err = event.Validate() }
		if err == nil { err = json.NewEncoder(os.Stdout).Encode([]any{line[0], event}) }
		if err != nil { fmt.Printf("%%q\n", err) }
	}
}`

func TestTheOutputCompilesAndCarriesPayloadsUnchanged(t *testing.T) {
	dir := doctest.Module(t, "example.com/app")
	write(t, filepath.Join(dir, "outbox.yaml"), string(fixtures(t).YAML))
	project, err := generate.Load(filepath.Join(dir, "outbox.yaml"))
	must(t, err)
	if warnings := project.Warnings(); len(warnings) > 0 {
		t.Errorf("generate warns: %v", warnings)
	}
	files, err := project.Render()
	must(t, err)
	plan, err := project.Plan(files)
	must(t, err)
	must(t, plan.Apply())
	var table strings.Builder
	for _, e := range project.File.Events {
		fmt.Fprintf(&table, "`%q`: new(events.%s), ", e.Name, e.GoName)
	}
	write(t, filepath.Join(dir, "main.go"), fmt.Sprintf(echo, &table))

	payloads := read(t, "payloads.jsonl")
	cmd := exec.CommandContext(t.Context(), "go", "run", ".")
	cmd.Dir, cmd.Env, cmd.Stdin = dir, append(os.Environ(), "GOWORK=off"), bytes.NewReader(payloads)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	must(t, err)
	sent, echoed := json.NewDecoder(bytes.NewReader(payloads)), json.NewDecoder(bytes.NewReader(out))
	sent.UseNumber()
	echoed.UseNumber()
	for sent.More() {
		var want, got any
		must(t, errors.Join(sent.Decode(&want), echoed.Decode(&got)))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("sent %v\ngot  %v", want, got)
		}
	}
}

// inDir writes files, as names and contents in turn, and converts the first.
func inDir(t *testing.T, files ...string) (string, error) {
	t.Chdir(t.TempDir())
	for i := 0; i < len(files); i += 2 {
		write(t, files[i], files[i+1])
	}
	result, err := convert.Files(files[:1])
	return string(result.YAML), err
}

func TestWhatIsNoSchemaIsRefusedWithItsCause(t *testing.T) {
	for content, want := range map[string]string{
		"":                                  "a.json: the file is empty",
		"{\n// why\n}":                      "a.json:2: invalid JSON",
		`{"type": "record", "fields": []}`:  "Avro",
		`{"schema": {"type": "struct"}}`:    "Kafka Connect",
		`{"order": 1}`:                      "no keyword",
		`[]`:                                "a schema is an object",
		`{"$ref": "https://example.com/b"}`: `cannot find $ref "https://example.com/b"; nothing is downloaded`,
		`{"$ref": "#"}`:                     "nothing but itself",
		"{\"title\": \"caf\xe9\"}":          "not UTF-8",
		"// why\n{}":                        "a.json:1: invalid JSON",
		strings.Repeat("[", 300) + strings.Repeat("]", 300): "past the limit",
	} {
		if _, err := inDir(t, "a.json", content); !errors.As(err, new(*convert.InputError)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %v, want %q", content, err, want)
		}
	}
}

func TestYAMLThatIsNotOneSchemaIsRefused(t *testing.T) {
	for content, want := range map[string]string{
		"# nothing":                         "a.yaml: the file is empty",
		"a: &a [*a]":                        "past the limit",
		"type: object\n---\ntype: object\n": "a.yaml:2: a second YAML document",
	} {
		if _, err := inDir(t, "a.yaml", content); !errors.As(err, new(*convert.InputError)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", content, err, want)
		}
	}
}

func TestAnAnchorInAFileThatIsAListIsNotFound(t *testing.T) {
	got, err := inDir(t, "a.json", `{"properties": {"b": {"$ref": "list.json#name"}}}`, "list.json", "[1]")
	if err != nil || !strings.Contains(got, `cannot find $ref "list.json#name"`) {
		t.Errorf("got %v\n%s", err, got)
	}
}

func TestReferencesAreFoundByIDAndNotByALikelyName(t *testing.T) {
	const referring = `{"$id": "https://example.com/v1/a", "properties": {"b": {"$ref": %q}}}`
	for _, c := range []struct{ ref, name, id, want string }{
		{"links/b", "links/b.json", "https://example.com/v1/links/b", "bool"},
		{"https://example.com/v1/links/b", "links/b.json", "https://example.com/v1/links/b", "bool"},
		{"urn:example:b", "other.json", "urn:example:b", "bool"},
		{"my%20b.json", "my b.json", "", "bool"},
		{"https://example.com/v2/b.json", "b.json", "", "bool"},
		{"iglu:com.example/b/jsonschema/1-0-0", "com.example/b/jsonschema/1-0-0", "", "bool"},
		{"iglu:com.example/b/jsonschema/1-0-0", "1-0-0", "", "json"},
		{"https://example.com/v2/b", "b.json", "https://example.com/v1/b", "json"},
	} {
		got, err := inDir(t, "a.json", fmt.Sprintf(referring, c.ref), c.name, fmt.Sprintf(`{"$id": %q, "type": "boolean"}`, c.id))
		if err != nil || !strings.Contains(got, "b: {type: "+c.want) {
			t.Errorf("%s gives %v\n%s", c.ref, err, got)
		}
	}
}

func TestOtherKindsOfFile(t *testing.T) {
	for content, want := range map[string]string{
		"\ufeff{\r\n\"properties\": {\"a\": {\"type\": \"boolean\"}}}":                                             "a: {type: bool",
		`{"title": "Café Opened", "properties": {}}`:                                                               "cafe_opened:",
		`{"title": "Đơn hàng", "properties": {}}`:                                                                  "\n  a:",
		`{"properties": {"n": {"type": "integer", "minimum": "1"}}}`:                                               "min: 1",
		`{"$defs": {"Colour": {"enum": ["red"]}}}`:                                                                 "types:\n  colour:",
		`{"components": {"schemas": {"AWSEvent": {"x-amazon-events-detail-type": "Job Done", "type": "object"}}}}`: "job_done:",
		`{"required": ["next"], "properties": {"next": {"$ref": "#"}}}`:                                            "would otherwise nest without end",
	} {
		if got, err := inDir(t, "a.json", content); err != nil || !strings.Contains(got, want) {
			t.Errorf("%s gives %v\n%s", content, err, got)
		}
	}
}

func TestAlternativesThatRepeatCountOnce(t *testing.T) {
	definitions := []string{`"60": {"type": "boolean"}`}
	for i := range 60 {
		definitions = append(definitions, fmt.Sprintf(`"%d": {"anyOf": [{"$ref": "#/$defs/%d"}, {"$ref": "#/$defs/%[2]d"}]}`, i, i+1))
	}
	got, err := inDir(t, "a.json", `{"properties": {"b": {"$ref": "#/$defs/0"}}, "$defs": {`+strings.Join(definitions, ",")+`}}`)
	if err != nil || !strings.Contains(got, "b: {type: bool") {
		t.Errorf("got %v\n%s", err, got)
	}
}

func TestAlternativesThatMultiplyStillKeepEveryField(t *testing.T) {
	var parts []string
	for i := range 40 {
		parts = append(parts, fmt.Sprintf(`{"anyOf": [{"properties": {"a%d": {}}}, {"properties": {"b%[1]d": {}}}]}`, i))
	}
	got, err := inDir(t, "a.json", `{"allOf": [`+strings.Join(parts, ",")+`]}`)
	if fields := strings.Count(got, "optional: true"); err != nil || fields != 80 {
		t.Errorf("got %d fields of 80: %v", fields, err)
	}
}
