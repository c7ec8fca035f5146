package gocode

import (
	"bytes"
	"path"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/outboxgen/outboxgen/internal/output"
)

// newFile starts a file of the package in dir, and settles the names of its imports.
func (p printer) newFile(dir string) *jen.File {
	importPath := path.Join(p.to.ImportPath, dir)
	f := jen.NewFilePathName(importPath, path.Base(importPath))
	f.HeaderComment("// " + output.Marker)
	f.ImportName(pgxPath, "pgx")
	for _, known := range []string{pgxpoolPath, uuidPath, decimalPath, p.path("events"), p.path("internal/codec"), p.path("internal/sqltx"), p.path("internal/store"), p.storePath()} {
		f.ImportName(known, path.Base(known))
	}
	p.nameImports(f)
	for _, field := range p.Fields() {
		if t := field.GoType; t != nil && slices.Contains(localNames, path.Base(t.Import)) {
			f.ImportAlias(t.Import, path.Base(t.Import)+"pkg")
		}
	}
	return f
}

// localNames are those in package events that would hide a user's import.
var localNames = []string{"v", "s", "maybe", "init"}

// groupImports sets the standard library, other modules and the output's own
// packages apart. They arrive as one sorted block.
func groupImports(src []byte, own string) []byte {
	before, rest, found := bytes.Cut(src, []byte("\nimport (\n"))
	block, after, _ := bytes.Cut(rest, []byte(")\n"))
	if !found {
		return src
	}
	groups := make([][]byte, 3)
	for line := range bytes.Lines(block) {
		first, _, _ := bytes.Cut(line, []byte("/"))
		group := 0
		if bytes.Contains(line, []byte(`"`+own+`/`)) || bytes.Contains(line, []byte(`"`+own+`"`)) {
			group = 2
		} else if bytes.Contains(first, []byte(".")) {
			group = 1
		}
		groups[group] = append(groups[group], line...)
	}
	groups = slices.DeleteFunc(groups, func(group []byte) bool { return group == nil })
	return slices.Concat(before, []byte("\nimport (\n"), bytes.Join(groups, []byte("\n")), []byte(")\n"), after)
}
