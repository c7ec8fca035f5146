package convert

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A library holds the documents read so far, and follows references among them.
// It reads local files only.
type library struct {
	byPath  map[string]*document
	ids     map[string]*node
	given   []string        // the directories of the files on the command line
	scanned map[string]bool // directories searched for an $id
	serials int
	notes   []string
}

func newLibrary() *library {
	return &library{byPath: make(map[string]*document), ids: make(map[string]*node), scanned: make(map[string]bool)}
}

func (l *library) notef(at *node, format string, args ...any) {
	l.notes = append(l.notes, at.place()+": "+fmt.Sprintf(format, args...))
}

func (l *library) load(name string) (*document, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	if doc := l.byPath[path]; doc != nil {
		return doc, nil
	}
	doc := &document{name: name, path: path, ids: make(map[string]*node)}
	if err := l.read(doc); err != nil {
		return nil, err
	}
	l.byPath[path] = doc
	l.index(doc.root, doc.root, &url.URL{Scheme: "file", Path: filepath.ToSlash(path)})
	return doc, nil
}

// index gives each schema its base, and records each $id and anchor.
func (l *library) index(n, resource *node, base *url.URL) {
	if n.is(arrayType) {
		for _, item := range n.children {
			l.index(item, resource, base)
		}
		return
	}
	register := func(id *url.URL) {
		n.doc.ids[id.String()] = cmp.Or(n.doc.ids[id.String()], n)
		l.ids[id.String()] = cmp.Or(l.ids[id.String()], n)
	}
	if text := cmp.Or(n.str("$id"), n.str("id")); text != "" {
		if id, err := base.Parse(text); err == nil {
			if register(id); id.Fragment == "" && text != "#" {
				resource, base = n, id
			}
		}
	}
	if anchor := cmp.Or(n.str("$anchor"), n.str("$dynamicAnchor")); anchor != "" {
		register(base.ResolveReference(&url.URL{Fragment: anchor}))
	}
	n.resource, n.base = resource, base
	for _, member := range n.children {
		switch member.key {
		case "const", "enum", "default", "example", "examples", "discriminator":
		case "properties", "patternProperties", "dependencies", "dependentSchemas", "definitions", "$defs", "schemas":
			for _, schema := range member.children {
				l.index(schema, resource, base)
			}
		default:
			l.index(member, resource, base)
		}
	}
}

// resolve follows a reference made in from. It returns nil if it leads nowhere.
func (l *library) resolve(from *node, ref string) (*node, error) {
	for from.resource == nil {
		from = from.parent
	}
	address, fragment, _ := strings.Cut(ref, "#")
	if unescaped, err := url.PathUnescape(fragment); err == nil {
		fragment = unescaped
	}
	if address == "" {
		// Some tools give every subschema an $id, and still mean the file's root.
		return cmp.Or(within(from.resource, fragment), within(from.doc.root, fragment)), nil
	}
	resource, err := l.find(from, address)
	if resource == nil {
		return nil, err
	}
	return within(resource, fragment), nil
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

func within(n *node, fragment string) *node {
	if fragment == "" || fragment == "/" {
		return n
	}
	if fragment[0] != '/' && n.base != nil { // a list has no base, and no anchors
		if anchored := n.doc.ids[n.base.ResolveReference(&url.URL{Fragment: fragment}).String()]; anchored != nil {
			return anchored
		}
	}
	for step := range strings.SplitSeq(strings.TrimPrefix(fragment, "/"), "/") {
		if i, err := strconv.Atoi(step); err == nil && n.is(arrayType) && 0 <= i && i < len(n.children) {
			n = n.children[i]
		} else {
			n = n.get(pointerEscapes.Replace(step))
		}
	}
	return n
}

// find looks for the schema at an address: by $id, then in the files around from.
func (l *library) find(from *node, address string) (*node, error) {
	given, err := url.Parse(address)
	if err != nil {
		given = &url.URL{Path: address}
	}
	id := from.base.ResolveReference(given).String()
	if found := cmp.Or(from.doc.ids[id], l.ids[id]); found != nil {
		return found, nil
	}
	path := cmp.Or(given.Path, given.Opaque)
	if given.Host == "" || given.Scheme == "file" {
		// Repositories often refer from their own root, which is some directory above.
		for _, root := range ancestors(filepath.Dir(from.doc.name)) {
			if name := schemaFile(filepath.Join(root, path)); name != "" {
				doc, err := l.load(name)
				if err != nil {
					return nil, err
				}
				return doc.root, nil
			}
		}
	}
	namesake := l.search(from.doc, path, id)
	return cmp.Or(l.ids[id], namesake), nil
}

// search loads the files that might have the $id, until one does: those whose path
// ends as the address does, then all that are beside from. It returns the first of
// the former that has no $id, and so may be the one too.
func (l *library) search(from *document, path, id string) (namesake *node) {
	try := func(name string) *document {
		if name = schemaFile(name); name == "" || l.ids[id] != nil {
			return nil
		}
		doc, _ := l.load(name) // a file that is no schema is not the one
		return doc
	}
	dir, parts := filepath.Dir(from.name), strings.Split(path, "/")
	for i := range parts {
		tail := filepath.Join(parts[i:]...)
		telling := slices.ContainsFunc(parts[i:], func(part string) bool { return !versionLike.MatchString(snake(stem(part))) })
		for _, root := range slices.Concat(ancestors(dir), l.given) {
			if doc := try(filepath.Join(root, tail)); doc != nil && doc != from && telling && doc.root.str("$id")+doc.root.str("id") == "" {
				namesake = cmp.Or(namesake, doc.root)
			}
		}
	}
	if l.ids[id] != nil || l.scanned[dir] {
		return namesake
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); filepath.Ext(name) == ".json" || yamlName.MatchString(name) {
			try(filepath.Join(dir, name))
		}
	}
	l.scanned[dir] = l.ids[id] == nil
	return namesake
}

func ancestors(dir string) []string {
	abs, _ := filepath.Abs(dir) // dir holds a file that was read by its absolute path
	dirs := []string{dir}
	for ; abs != filepath.Dir(abs); abs = filepath.Dir(abs) {
		dir = filepath.Join(dir, "..")
		dirs = append(dirs, dir)
	}
	return dirs
}

// schemaFile returns the regular file called name, with or without an extension.
func schemaFile(name string) string {
	candidates := []string{name, name + ".json", name + ".yaml", name + ".yml", name + ".schema.json"}
	i := slices.IndexFunc(candidates, func(candidate string) bool {
		info, err := os.Stat(candidate)
		return err == nil && info.Mode().IsRegular()
	})
	if i < 0 {
		return ""
	}
	return candidates[i]
}
