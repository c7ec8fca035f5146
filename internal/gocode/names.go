package gocode

import (
	"fmt"

	"github.com/outboxgen/outboxgen/schema"
)

// Each printed name follows from one declaration alone.

func typeConstant(e *schema.Event) string { return "Type" + e.GoName }

func emitFunc(e *schema.Event) string { return "Emit" + e.GoName }

func enumConstant(t *schema.Named, value schema.Decl) string { return t.GoName + value.GoName }

func destinationConstant(d *schema.Destination) string { return "Destination" + d.GoName }

func senderInterface(d *schema.Destination) string { return d.GoName + "Sender" }

func sinkFunc(d *schema.Destination) string { return "New" + d.GoName + "Sink" }

func handlerInterface(c *schema.Consumer) string { return c.GoName + "Handler" }

func receiverFunc(c *schema.Consumer) string { return "New" + c.GoName + "Receiver" }

// CheckNames adds a problem for each clash between Go names. It never renames.
// f may be a file with problems.
func CheckNames(f *schema.File, problems *schema.Problems) error {
	reserved, err := ReservedNames()
	if err != nil {
		return err
	}
	events, root := newScope(problems, reserved.Package), newScope(problems, reserved.Root)
	for _, t := range f.Types {
		checkType(events, t)
	}
	methods := newScope(problems, vettedMethods)
	for _, e := range f.Events {
		if events.claim("event", e.Decl, e.GoName, typeConstant(e)) && methods.claim("event", e.Decl, e.GoName) {
			root.claim("event", e.Decl, emitFunc(e))
		}
		checkFields(newScope(problems, eventMethods), e.Fields)
	}
	for _, d := range f.Destinations {
		if root.claim("destination", d.Decl, destinationConstant(d)) && d.Transport == schema.Custom {
			root.claim("destination", d.Decl, senderInterface(d), sinkFunc(d))
		}
	}
	for _, c := range f.Consumers {
		root.claim("consumer", c.Decl, handlerInterface(c), receiverFunc(c))
	}
	return checkImportedNames(f, problems)
}

func checkType(events scope, t *schema.Named) {
	if events.claim("type", t.Decl, t.GoName) {
		for _, value := range t.Values {
			events.claim("enum value", value, enumConstant(t, value))
		}
	}
	checkFields(newScope(events.problems, payloadMethods), t.Fields)
	members := newScope(events.problems, unionMembers)
	for _, v := range t.Variants {
		members.claim("variant", v.Decl, v.GoName)
	}
}

func checkFields(members scope, fields []*schema.Field) {
	for _, field := range fields {
		members.claim("field", field.Decl, field.GoName)
	}
}

// A scope is a set of Go names, each with the declaration that took it.
type scope struct {
	problems *schema.Problems
	owners   map[string]owner
}

// The zero owner is the generated code itself.
type owner struct {
	what string
	decl schema.Decl
}

func (o owner) String() string { return fmt.Sprintf("%s %q", o.what, o.decl.Name) }

func newScope(problems *schema.Problems, reserved []string) scope {
	s := scope{problems, make(map[string]owner)}
	for _, name := range reserved {
		s.owners[name] = owner{}
	}
	return s
}

// claim takes names for d, up to the first clash, and reports whether it got all.
func (s scope) claim(what string, d schema.Decl, names ...string) bool {
	if d.GoName == "" {
		return false
	}
	for _, name := range names {
		later := owner{what, d}
		earlier, taken := s.owners[name]
		if !taken {
			s.owners[name] = later
			continue
		}
		if earlier == (owner{}) {
			s.problems.Addf(d.Pos, "%s needs the Go name %s, which the generated code keeps for itself; set another with go_name", later, name)
			return false
		}
		if later.decl.Pos.Compare(earlier.decl.Pos) < 0 {
			earlier, later = later, earlier
		}
		s.problems.Addf(later.decl.Pos, "%s needs the Go name %s, as does %s at %s; set go_name on one of them", later, name, earlier, earlier.decl.Pos)
		return false
	}
	return true
}
