package scaffold

import (
	"bytes"
	"io/fs"
	"path"
	"slices"

	"github.com/outboxgen/outboxgen/internal/output"
	"github.com/outboxgen/outboxgen/schema"
)

func usesMaybe(f *schema.File) bool {
	return slices.ContainsFunc(f.Fields(), func(f *schema.Field) bool { return f.Optional && f.Nullable })
}

// copyForImports gives each import's package the parts of package events that it needs.
func (r rewriter) copyForImports(f *schema.File, printed output.Files) error {
	held := make(schema.TypeSet)
	for _, t := range f.Types {
		held.Add(t)
	}
	held.AddFields(f.Fields())
	for _, imp := range f.UsedImports() {
		for source, needed := range map[string]bool{
			"events/date.go":   imp.Used.Uses(schema.Date),
			"events/maybe.go":  usesMaybe(imp.Used),
			"events/shared.go": slices.ContainsFunc(imp.Used.Types, func(t *schema.Named) bool { return held[t] && t.Kind != schema.Enum }),
		} {
			if !needed {
				continue
			}
			content, err := fs.ReadFile(runtime, source)
			if err != nil {
				return err
			}
			content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
			content = bytes.Replace(content, []byte("package events\n"), []byte("package "+imp.Name+"\n"), 1)
			target := path.Join("events", imp.Name, path.Base(source))
			if printed[target], err = r.file(source, target, content); err != nil {
				return err
			}
		}
	}
	return nil
}
