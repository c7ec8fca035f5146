// Package schema is the YAML language of outboxgen. [Parse] turns a file into a
// [File] in which every reference is resolved and every declaration knows its
// Go name and its place.
package schema

import (
	"encoding/json"
	"regexp"
	"slices"
)

// File is one outbox.yaml. Declarations keep the file's order.
type File struct {
	Source          string
	Output          string // a slash-separated directory, relative to the file
	OutputPos       Pos
	MaxPayloadBytes int
	Database        Database
	Features        []Feature
	Types           []*Named
	Events          []*Event
	Destinations    []*Destination
	Consumers       []*Consumer
	Imports         []*Import
	Waivers         []Waiver
}

// Decl is what all declarations have.
type Decl struct {
	Name        string
	GoName      string // empty only in a file with problems
	Pos         Pos
	Description string
	Deprecated  string // the reason, or empty
}

// Kind is a sort of type. A scalar's kind is its name in the YAML.
type Kind string

// The kinds of type.
const (
	String    Kind = "string"
	Bool      Kind = "bool"
	Int32     Kind = "int32"
	Int64     Kind = "int64"
	Float64   Kind = "float64"
	UUID      Kind = "uuid"
	Decimal   Kind = "decimal"
	Timestamp Kind = "timestamp"
	Date      Kind = "date"
	Bytes     Kind = "bytes"
	JSON      Kind = "json"
	List      Kind = "list"
	Map       Kind = "map"
	Struct    Kind = "struct"
	Enum      Kind = "enum"
	Union     Kind = "union"
)

// Type is the type of a field or an element. Its Kind is empty only in a file
// with problems.
type Type struct {
	Kind  Kind
	Elem  *Type  // of a List or Map
	Named *Named // of a Struct, Enum or Union
}

// String spells t as the YAML does.
func (t Type) String() string {
	switch {
	case t.Named != nil:
		return t.Named.QualifiedName()
	case t.Elem != nil:
		return string(t.Kind) + "<" + t.Elem.String() + ">"
	}
	return string(t.Kind)
}

// Named is an entry of `types`.
type Named struct {
	Decl
	Import        *Import // nil for the file's own
	Kind          Kind
	Fields        []*Field   // of a Struct
	Values        []Decl     // of an Enum; a GoName follows the type's own
	Discriminator string     // of a Union
	Variants      []*Variant // of a Union
}

// Variant is one shape of a union. Its Name is the discriminator's value.
type Variant struct {
	Decl
	Type *Named // a Struct
}

// Field is a member of an event or struct. Its Name is its JSON key.
type Field struct {
	Decl
	Type     Type
	Optional bool
	Nullable bool
	Bounds   Bounds
	GoType   *GoType // the user's own type for it, or nil
}

// Bounds narrow a field's type. All are inclusive.
type Bounds struct {
	Min, Max             string // in plain decimal notation, or empty
	MinLength, MaxLength *int   // characters, bytes, items or entries
	Pattern              *regexp.Regexp
}

// GoType names a Go type. A predeclared one has no Import.
type GoType struct{ Import, Name string }

// Event is an entry of `events`.
type Event struct {
	Decl
	Import    *Import // nil for the file's own
	Source    string
	WireType  string
	Aggregate string
	Key       *Field // nil if the event is not ordered
	Fields    []*Field
	Draft     bool
	Examples  []json.RawMessage
	Routes    []*Destination
	Consumers []*Consumer
}

// Transport is a way for events to travel.
type Transport string

// The transports.
const (
	Webhook  Transport = "webhook"
	Kafka    Transport = "kafka"
	RabbitMQ Transport = "rabbitmq"
	SNS      Transport = "sns"
	SQS      Transport = "sqs"
	Custom   Transport = "custom"
	External Transport = "external"
)

// Destination is an entry of `destinations`.
type Destination struct {
	Decl
	Transport Transport
	// Target is a broker's default topic, exchange or queue, if the file names one.
	Target string
	// Raw has a broker carry the payload alone.
	Raw    bool
	Events []*Event
}

// Consumer is an entry of `consumers`.
type Consumer struct {
	Decl
	Transports []Transport
	Events     []*Event
}

// Emitted lists the events that get an Emit function: those that a destination
// takes, since a relay would prune any other unsent. A file with neither
// destinations nor consumers only keeps a log, and emits all its events.
func (f *File) Emitted() []*Event {
	if len(f.Destinations)+len(f.Consumers) == 0 {
		return slices.Clone(f.Events)
	}
	return slices.DeleteFunc(slices.Clone(f.Events), func(e *Event) bool { return len(e.Routes) == 0 })
}

// SendsBy reports whether a destination uses t.
func (f *File) SendsBy(t Transport) bool {
	return slices.ContainsFunc(f.Destinations, func(d *Destination) bool { return d.Transport == t })
}

// ReceivesBy reports whether a consumer uses t.
func (f *File) ReceivesBy(t Transport) bool {
	return slices.ContainsFunc(f.Consumers, func(c *Consumer) bool { return slices.Contains(c.Transports, t) })
}

// Fields lists the fields of every struct and event.
func (f *File) Fields() []*Field {
	var fields []*Field
	for _, t := range f.Types {
		fields = append(fields, t.Fields...)
	}
	for _, e := range f.Events {
		fields = append(fields, e.Fields...)
	}
	return fields
}

// Uses reports whether a field or its elements are of the scalar kind.
func (f *File) Uses(kind Kind) bool {
	return slices.ContainsFunc(f.Fields(), func(field *Field) bool {
		return field.Type.Innermost().Kind == kind
	})
}

// Parks reports whether the consumer reads from a broker, and so keeps what fails in its own database.
func (c *Consumer) Parks() bool {
	return slices.ContainsFunc(c.Transports, func(t Transport) bool { return t != Webhook })
}
