package output

import (
	"fmt"
	"os"
	"path/filepath"
)

// Apply makes the changes. Call it only if there are no conflicts.
func (p *Plan) Apply() error {
	for _, c := range p.Changes {
		var err error
		if c.State == Stale {
			err = p.remove(c.Path)
		} else {
			err = replace(c.Path, c.content)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// remove also removes the directories that it leaves empty.
func (p *Plan) remove(name string) error {
	if err := os.Remove(name); err != nil {
		return err
	}
	for dir := filepath.Dir(name); dir != filepath.Clean(p.dir); dir = filepath.Dir(dir) {
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() || os.Remove(dir) != nil {
			break
		}
	}
	return nil
}

// replace never leaves half a file, which would lack its marker or, as a
// migration, stay that way.
func replace(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	partial := fmt.Sprintf("%s.%d.partial", name, os.Getpid())
	err := os.WriteFile(partial, content, 0o666)
	if err == nil {
		err = os.Rename(partial, name)
	}
	if err != nil {
		_ = os.Remove(partial) // the first error is the one to report
	}
	return err
}
