package schema

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// Import is an entry of `imports`. Its Name is also its Go package's.
type Import struct {
	Decl
	Origin Origin
	// Contract has all the events and types of the other file. It is nil only in
	// a file with problems.
	Contract *File
	// Used is the part of Contract that this file's consumers and fields lead to.
	Used *File

	types  index[*Named]
	events index[*Event]
}

// Origin is where an imported file is.
type Origin struct {
	Git  string `yaml:"git,omitempty"` // empty for a file on this disk
	Ref  string `yaml:"ref,omitempty"`
	Path string `yaml:"path"` // slash-separated, from the importing file or the repository's root
}

// A Resolver returns an import's contract, which has no imports of its own. The
// parser keeps it, so each call must return a new one.
type Resolver func(*Import) (*File, error)

var (
	importSpelling = spelling{
		regexp.MustCompile(`^[a-z][a-z0-9_]{0,62}$`),
		"have 1 to 63 lower-case letters, digits and _, and start with a letter, since it names a Go package",
	}
	gitSpelling  = spelling{regexp.MustCompile(`^[^-\pC][^\pC]*$`), "be a repository's URL or path, and not start with -"}
	refSpelling  = spelling{regexp.MustCompile(`^[^-+\pC\s:*^~?\[\\][^\pC\s:*^~?\[\\]*$`), "be a branch, a tag or a full commit hash"}
	pathSpelling = spelling{outputSpelling.pattern, "be a relative path, with / between its parts; for a repository write {git: URL, ref: REF, path: PATH}"}

	// git takes passwords that url.Parse refuses, such as one with a bare %.
	withPassword = regexp.MustCompile(`://[^/:]*:[^/]*@`)
)

func (p *parser) declareImports(n *yaml.Node) []*Import {
	var imports []*Import
	for _, declared := range p.fewEntries(n, "imports", maxEndpoints) {
		before := len(p.problems)
		o := p.shorthand(declared.value, "import", "path", "git", "ref", "description", "go_name")
		imp := &Import{Decl: p.decl(declared.key, "import name", importSpelling, o), Origin: p.origin(declared.key, o)}
		if importSpelling.pattern.MatchString(imp.Name) && !IsPackageName(imp.Name) {
			p.errorf(declared.key, "an import names a Go package, and %q will not do; choose another name", imp.Name)
		}
		if len(p.problems) == before {
			p.load(imp)
		}
		p.imports.add(imp.Name, imp)
		imports = append(imports, imp)
	}
	return imports
}

func (p *parser) origin(key *yaml.Node, o options) Origin {
	origin := Origin{
		Git:  p.spelt(o["git"], "git", gitSpelling),
		Ref:  p.spelt(o["ref"], "ref", refSpelling),
		Path: p.spelt(o["path"], "path", pathSpelling),
	}
	switch {
	case o["git"] != nil:
		origin.Ref, origin.Path = cmp.Or(origin.Ref, "HEAD"), cmp.Or(origin.Path, "outbox.yaml")
	case o["ref"] != nil:
		p.errorf(o["ref"], "ref needs git, the repository's URL")
	case o["path"] == nil:
		p.errorf(key, "import %.80q needs a path, or git and ref", key.Value)
	}
	if withPassword.MatchString(origin.Git) {
		p.errorf(o["git"], "this URL holds a password, which would be checked in; leave it to git's credential helper")
	}
	return origin
}

func (p *parser) load(imp *Import) {
	if p.resolver == nil {
		p.problems.Addf(imp.Pos, "import %q: imports cannot be read here", imp.Name)
		return
	}
	contract, err := p.resolver(imp)
	if err != nil {
		p.problems.Addf(imp.Pos, "import %q: %v", imp.Name, err)
		return
	}
	imp.Contract = contract
	for _, t := range contract.Types {
		t.Import = imp
		imp.types.add(t.QualifiedName(), t)
	}
	for _, e := range contract.Events {
		e.Import = imp
		imp.events.add(e.QualifiedName(), e)
	}
}

// QualifiedName is the name by which the file refers to e.
func (e *Event) QualifiedName() string { return e.Import.qualify(e.Name) }

// QualifiedName is the name by which the file refers to t.
func (t *Named) QualifiedName() string { return t.Import.qualify(t.Name) }

func (imp *Import) qualify(name string) string {
	if imp == nil {
		return name
	}
	return imp.Name + "." + name
}

// importOf returns the import that qualifies name, or nil.
func (p *parser) importOf(name string) *Import {
	if qualifier, _, qualified := strings.Cut(name, "."); qualified {
		return p.imports.byName[qualifier]
	}
	return nil
}

// imported looks up a qualified name, and reports it if it is unknown.
func imported[T any](p *parser, n *yaml.Node, imp *Import, in index[*T], what, name string) *T {
	found := in.byName[name]
	if found == nil && imp.Contract != nil && !p.problems.full() {
		p.errorf(n, "the contract of %s has no %s %.80q (`outboxgen update` pins the latest); %s", imp.Name, what, name, suggest(name, in.names))
	}
	return found
}

// checkImportedEvents refuses what a receiver could not tell apart.
func (p *parser) checkImportedEvents(f *File) {
	for _, d := range f.Destinations {
		if i := slices.IndexFunc(d.Events, func(e *Event) bool { return e.Import != nil }); i >= 0 {
			p.problems.Addf(d.Pos, "destination %q takes %s, but an imported event cannot be emitted; list it under a consumer", d.Name, d.Events[i].QualifiedName())
		}
	}
	for _, c := range f.Consumers {
		first := make(map[[2]string]*Event)
		for _, e := range c.Events {
			identity := [2]string{e.Source, e.WireType}
			if other := first[identity]; other != nil && other.Import != e.Import {
				p.problems.Addf(c.Pos, "%s and %s are the same event, %q of source %q; keep one", other.QualifiedName(), e.QualifiedName(), e.WireType, e.Source)
			}
			first[identity] = e
		}
	}
}

// findUsed sets Used on each import.
func (f *File) findUsed() {
	if len(f.Imports) == 0 {
		return
	}
	used := make(TypeSet)
	for _, t := range f.Types {
		used.Add(t)
	}
	for _, e := range f.Events {
		used.AddFields(e.Fields)
	}
	for _, imp := range f.Imports {
		if imp.Contract == nil {
			continue
		}
		imp.Used = &File{Source: imp.Contract.Source}
		for _, e := range imp.Contract.Events {
			if len(e.Consumers) > 0 {
				imp.Used.Events = append(imp.Used.Events, e)
				used.AddFields(e.Fields)
			}
		}
		imp.Used.Types = slices.DeleteFunc(slices.Clone(imp.Contract.Types), func(t *Named) bool { return !used[t] })
	}
}

// UsedImports lists the imports that the output has a package for.
func (f *File) UsedImports() []*Import {
	return slices.DeleteFunc(slices.Clone(f.Imports), func(imp *Import) bool {
		return imp.Used == nil || len(imp.Used.Events)+len(imp.Used.Types) == 0
	})
}
