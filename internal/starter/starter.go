// Package starter writes a new user's first files.
package starter

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"go/build"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/outboxgen/outboxgen/internal/generate"
	"github.com/outboxgen/outboxgen/schema"
)

const modulePath = "github.com/outboxgen/outboxgen"

//go:embed outbox.yaml
var starterYAML string

// Result says what was written, and what the user does next.
type Result struct {
	Written []string
	Next    []string
}

// Write creates the YAML file called name and, beside it, its schema for editors,
// a Go file with the line for go generate and the command outboxctl. It overwrites nothing.
func Write(name, databaseName string) (Result, error) {
	var r Result
	db, known := databases[databaseName]
	if !known {
		return r, fmt.Errorf("there is no database %q; the choices are %s", databaseName, strings.Join(Databases(), ", "))
	}
	dir := filepath.Dir(name)
	module, err := generate.FindModule(dir)
	if errors.Is(err, generate.ErrNoModule) {
		r.Next = append(r.Next, "Make this directory a module: go mod init NAME")
	} else if err != nil {
		return r, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return r, err
	}
	source := strconv.Quote(cmp.Or(module.Path, "shop/orders"))
	if err := create(name, strings.NewReplacer("SOURCE", source, databases[DefaultDatabase].YAML, db.YAML).Replace(starterYAML)); err != nil {
		return r, err
	}
	r.Written = append(r.Written, name)
	editorSchema := filepath.Join(dir, schema.EditorSchemaName)
	if err := create(editorSchema, schema.EditorSchema); err == nil {
		r.Written = append(r.Written, editorSchema)
	} else if !errors.Is(err, fs.ErrExist) { // another YAML file may have brought it
		return r, err
	}
	r.Next = append(r.Next, "Declare your events in "+name+".")

	line := directive(module, filepath.Base(name))
	goFile := filepath.Join(dir, "generate.go")
	if _, err := os.Lstat(goFile); err == nil {
		goFile = filepath.Join(dir, "generate_outbox.go")
	}
	switch err := create(goFile, header(dir, module)+"\n\n"+line+"\n"); {
	case errors.Is(err, fs.ErrExist):
		r.Next = append(r.Next, "Add this line to "+goFile+": "+line)
	case err != nil:
		return r, err
	default:
		r.Written = append(r.Written, goFile)
	}
	// Not ./..., with which go generate lists the output's files first, and fails on one that is then removed.
	run := "Run"
	if dir != "." {
		run += ", in " + dir
	}
	r.Next = append(r.Next, run+": go generate && go mod tidy",
		"Call outbox.Migrate at start-up, then outbox.EmitOrderCreated in your transactions.")
	if module.Path == "" { // outboxctl needs the output's import path
		return r, nil
	}
	return r, r.writeOutboxctl(name, databaseName)
}

func (r *Result) writeOutboxctl(yamlFile, databaseName string) error {
	project, err := generate.Load(yamlFile)
	if err != nil {
		return err
	}
	source, err := Outboxctl(project.Target.ImportPath, databaseName)
	if err != nil {
		return err
	}
	dir := filepath.Join(filepath.Dir(yamlFile), "cmd", "outboxctl")
	if _, err := os.Lstat(dir); err == nil {
		return nil
	}
	name := filepath.Join(dir, "main.go")
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if err := create(name, string(source)); err != nil {
		return err
	}
	r.Written = append(r.Written, name)
	return nil
}

// directive pins outboxgen's version where it can, so that a whole team generates the same bytes.
func directive(module generate.Module, file string) string {
	line := "//go:generate outboxgen generate"
	if module.Path == modulePath || slices.Contains(module.Requires, modulePath) {
		line = "//go:generate go run " + modulePath + "/cmd/outboxgen generate"
	} else if build, ok := debug.ReadBuildInfo(); ok && build.Main.Sum != "" { // go fetched this version, so it can again
		line = "//go:generate go run " + modulePath + "/cmd/outboxgen@" + build.Main.Version + " generate"
	}
	if file != "outbox.yaml" {
		line += " -f " + strconv.Quote(file)
	}
	return line
}

// header joins the package in dir. Where there is none yet, the file shows only
// to go generate, so that it suits whatever package comes later.
func header(dir string, module generate.Module) string {
	if found, _ := build.ImportDir(dir, 0); found.Name != "" { // an error leaves the name empty, or names one package of several
		return "package " + found.Name
	}
	name := "main"
	if abs, err := filepath.Abs(dir); err == nil && module.Dir != "" && abs != module.Dir && token.IsIdentifier(filepath.Base(abs)) {
		name = filepath.Base(abs)
	}
	return "//go:build generate\n\npackage " + name
}

func create(name, content string) error {
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s: %w, and init overwrites nothing", name, fs.ErrExist)
	} else if err != nil {
		return err
	}
	_, err = f.WriteString(content)
	return errors.Join(err, f.Close())
}
