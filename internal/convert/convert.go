// Package convert turns JSON Schemas into an outbox.yaml that accepts what they
// accept. It says where the two differ.
//
// Files are read into nodes (read.go, refs.go). Each schema is expanded into
// alternatives (expand.go), which become values and shapes (types.go). Shapes
// that are alike are then shared (share.go), named (names.go) and written (write.go).
package convert

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/outboxgen/outboxgen/internal/gocode"
	"github.com/outboxgen/outboxgen/schema"
)

// Result is a converted file.
type Result struct {
	YAML  []byte
	Notes []string // each as file:line: text
}

type converter struct {
	*library
	expanded   map[*node]alternatives
	groups     map[string]*node // named schemas that have several alternatives
	shapes     map[string]*shape
	unfilled   []func()
	containers map[*shape][]string // the lists and maps being converted
	steps      int
	err        error
}

type event struct {
	names             []string // suggestions
	name, description string
	payload           *shape
	notes             []string
	at                *node
}

// Files converts each file to an event. A name may end in # and a JSON pointer.
func Files(names []string) (Result, error) {
	c := &converter{
		library: newLibrary(), expanded: make(map[*node]alternatives), groups: make(map[string]*node),
		shapes: make(map[string]*shape), containers: make(map[*shape][]string),
	}
	roots, err := c.roots(names)
	if err != nil {
		return Result{}, err
	}
	var (
		events      []*event
		payloads    []*shape
		collections []*node
	)
	for _, root := range roots {
		if len(definitions(root)) > 0 && c.expand(root).every(func(a alternative) bool { return len(a.notes) == 0 && !a.has(objectKeywords+" items enum") }) {
			c.notef(root, "this file only defines schemas, so it gives no event; to make one of them an event, name it as FILE#/path/to/it")
			collections = append(collections, root)
			continue
		}
		e, err := c.event(root)
		if err != nil {
			return Result{}, err
		}
		events, payloads = append(events, e), append(payloads, e.payload)
	}
	if len(events) == 0 {
		payloads = append(payloads, c.holder(collections))
	}
	for i := 0; i < len(c.unfilled) && c.step(1); i++ {
		c.unfilled[i]()
	}
	if c.err != nil {
		return Result{}, c.err
	}
	return c.finish(events, payloads)
}

// roots reads all the files before any reference is followed, so that they find each other by $id.
func (c *converter) roots(names []string) ([]*node, error) {
	var roots []*node
	for _, name := range names {
		file, pointer := name, ""
		if _, err := os.Stat(name); err != nil {
			file, pointer, _ = strings.Cut(name, "#")
		}
		doc, err := c.load(file)
		if err != nil {
			return nil, err
		}
		c.given = union(c.given, []string{filepath.Dir(file)})
		root := within(doc.root, pointer)
		if root == nil {
			return nil, invalidf("%s has nothing at #%s", file, pointer)
		}
		if pointer == "" {
			// EventBridge keeps its schemas in OpenAPI documents.
			root = cmp.Or(root.get("components").get("schemas").get("AWSEvent"), root)
		}
		if problem := foreign(root); problem != "" {
			return nil, invalidf("%s: this is not a JSON Schema: %s", root.place(), problem)
		}
		roots = union(roots, []*node{root})
	}
	return roots, nil
}

// foreign says why n is no JSON Schema, if it is none.
func foreign(n *node) string {
	switch kind := n.str("type"); {
	case n.is(boolType):
	case !n.is(objectType):
		return "a schema is an object with keys such as type and properties"
	case kind == "record" && n.hasAny("fields"):
		return "it looks like Avro"
	case kind == "struct" || n.get("schema").str("type") == "struct":
		return "it looks like a schema of Kafka Connect"
	case kind != "" && typeNames[strings.ToLower(kind)] == 0 && kind != "any":
		return fmt.Sprintf("%.80q is not one of its types", kind)
	case len(n.children) > 0 && len(definitions(n)) == 0 && !n.hasAny("$schema $id "+valueKeywords+" "+combiningKeywords):
		return "it has no keyword such as $schema, type or properties"
	}
	return ""
}

func definitions(root *node) []*node {
	return slices.Concat(root.get("$defs").all(), root.get("definitions").all(), root.get("components").get("schemas").all())
}

// holder returns a struct with a field for each definition, which makes them all types.
func (c *converter) holder(collections []*node) *shape {
	s := new(shape)
	for _, root := range collections {
		for _, n := range definitions(root) {
			s.members = append(s.members, member{name: n.key, value: c.valueOf(c.expand(n), use{name: n.key})})
		}
	}
	return s
}

func (c *converter) event(root *node) (*event, error) {
	e := &event{names: fileNames(root.doc), description: describe(root), at: root}
	if root.parent != nil {
		e.names = []string{snake(cmp.Or(root.str("x-amazon-events-detail-type"), root.key)), snake(root.doc.stem() + " " + root.key)}
	}
	all, _ := guessTypes(c.expand(root))
	objects := all.only(objectType)
	var own value
	for _, a := range all {
		own.notes = union(own.notes, a.notes)
	}
	switch {
	case c.err != nil:
		return nil, c.err
	case len(own.notes) > 0 && len(c.properties(objects)) == 0:
		return nil, invalidf("%s: %s", root.place(), own.notes[0])
	case len(objects) == 0:
		e.payload = &shape{kind: schema.Struct}
		e.payload.members = []member{{name: "value", at: root, value: c.valueOf(all, use{name: "value", owner: e.payload})}}
		e.notes = []string{"a payload must be an object, so this one is wrapped: send it in the field value"}
		return e, nil
	case all.types() != objectType && all.types() != anyType:
		own.notef("a payload must be an object, so it can no longer be %s", all.types()&^objectType)
	}
	if len(c.properties(objects)) == 0 && len(c.others(objects[0])) > 0 && !c.describesOthers(objects[0]) {
		own.notef("its schema lists no properties, and only listed fields can be sent")
	}
	own.noteUnchecked(objects, conditionKeywords)
	e.notes, e.payload = own.notes, c.structOf(objects, "", use{name: cmp.Or(e.names...)}).shape
	e.description = cmp.Or(e.description, e.payload.description)
	return e, nil
}

func (c *converter) finish(events []*event, payloads []*shape) (Result, error) {
	endCycles(reachable(payloads))
	share(payloads)
	types := reachable(payloads)
	if len(events)+len(types) == 0 {
		return Result{}, invalidf("the files describe no object or enum")
	}
	reserved, err := gocode.ReservedNames()
	if err != nil {
		return Result{}, err
	}
	assignNames(events, types, reserved)
	data, err := writer{c.library, reserved}.file(events, types)
	if err != nil {
		return Result{}, err
	}
	file, problems := schema.Parse("the converted file", data)
	if err := gocode.CheckNames(file, &problems); err != nil {
		return Result{}, err
	}
	return Result{data, c.notes}, problems.Err()
}
