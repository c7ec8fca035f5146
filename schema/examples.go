package schema

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"gopkg.in/yaml.v3"
)

// An example is read by its contract rather than by YAML's guesses, so 010 in a
// string field is "010". Each reader returns the JSON that Emit would send.

var (
	null       = json.RawMessage("null")
	jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d{1,3})?$`)
)

// marshal is for values that cannot fail to encode.
func marshal[T string | bool | []json.RawMessage | map[string]json.RawMessage](value T) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}

func (p *parser) example(n *yaml.Node, fields []*Field) json.RawMessage {
	return marshal(p.exampleFields(n, p.entries(n, "an example"), fields))
}

func (p *parser) exampleFields(n *yaml.Node, entries []entry, fields []*Field) map[string]json.RawMessage {
	object := make(map[string]json.RawMessage)
	if n.Kind != yaml.MappingNode && !isNull(n) {
		return object
	}
	for _, e := range entries {
		switch f := fieldNamed(fields, e.key.Value); {
		case f == nil:
			p.unknown(p.pos(e.key), "field in the example:", e.key.Value, fieldNames(fields))
		case f.Nullable && isNull(e.value):
			object[f.Name] = null
		default:
			object[f.Name] = p.exampleValue(e.value, "the example's "+strconv.Quote(f.Name), f.Type, f.Bounds)
		}
	}
	for _, f := range fields {
		if _, given := object[f.Name]; !given && !f.Optional {
			p.errorf(n, "the example lacks the required field %q", f.Name)
		}
	}
	return object
}

func (p *parser) exampleValue(n *yaml.Node, what string, t Type, b Bounds) json.RawMessage {
	switch {
	case t.Kind == "":
		return null
	case t.Kind == JSON:
		return p.exampleJSON(n, what)
	case isNull(n):
		p.errorf(n, "%s must not be null", what)
		return null
	}
	switch t.Kind {
	case Struct:
		return marshal(p.exampleFields(n, p.entries(n, what), t.Named.Fields))
	case Union:
		return p.exampleUnion(n, what, t.Named)
	case List:
		if n.Kind != yaml.SequenceNode {
			p.errorf(n, "%s must be a list", what)
			return null
		}
		items := make([]json.RawMessage, len(n.Content))
		for i, item := range n.Content {
			items[i] = p.exampleValue(resolve(item), what, *t.Elem, Bounds{})
		}
		p.exampleLength(n, what, len(items), b)
		return marshal(items)
	case Map:
		object := make(map[string]json.RawMessage)
		for _, e := range p.entries(n, what) {
			object[p.exampleText(e.key, what, Type{Kind: String}, Bounds{})] = p.exampleValue(e.value, what, *t.Elem, Bounds{})
		}
		p.exampleLength(n, what, len(object), b)
		return marshal(object)
	case Bool:
		return marshal(p.boolean(n, what))
	case Int32, Int64, Float64, Decimal:
		return p.exampleNumber(n, what, t.Kind, b)
	default:
		return marshal(p.exampleText(n, what, t, b))
	}
}

func (p *parser) exampleUnion(n *yaml.Node, what string, union *Named) json.RawMessage {
	entries := p.entries(n, what)
	at := slices.IndexFunc(entries, func(e entry) bool { return e.key.Value == union.Discriminator })
	if at < 0 {
		p.errorf(n, "%s lacks %q, which names the variant", what, union.Discriminator)
		return null
	}
	var names []string
	for _, v := range union.Variants {
		names = append(names, v.Name)
		if v.Name == entries[at].value.Value {
			object := p.exampleFields(n, slices.Delete(entries, at, at+1), v.Type.Fields)
			object[union.Discriminator] = marshal(v.Name)
			return marshal(object)
		}
	}
	p.oneOf(entries[at].value, "variant", names...)
	return null
}

func (p *parser) exampleNumber(n *yaml.Node, what string, kind Kind, b Bounds) json.RawMessage {
	text := n.Value
	if _, err := strconv.ParseFloat(text, 64); err != nil || kind != Float64 || !jsonNumber.MatchString(text) {
		text = p.numberOf(kind, n, what)
	}
	switch {
	case text == "":
		return null
	case b.Min != "" && compareNumbers(text, b.Min) < 0:
		p.errorf(n, "%s is below the min of %s", what, b.Min)
	case b.Max != "" && compareNumbers(text, b.Max) > 0:
		p.errorf(n, "%s is above the max of %s", what, b.Max)
	}
	if kind == Decimal {
		return marshal(text)
	}
	return json.RawMessage(text)
}

func (p *parser) exampleText(n *yaml.Node, what string, t Type, b Bounds) string {
	text, ok := p.text(n, what)
	if !ok {
		return ""
	}
	var err error
	switch t.Kind {
	case Enum:
		names := make([]string, len(t.Named.Values))
		for i, value := range t.Named.Values {
			names[i] = value.Name
		}
		p.oneOf(n, "enum value", names...)
	case UUID:
		var id uuid.UUID
		id, err = uuid.Parse(text)
		text = id.String()
	case Timestamp:
		err = new(time.Time).UnmarshalText([]byte(text))
	case Date:
		_, err = time.Parse(time.DateOnly, text)
	case Bytes:
		var data []byte
		data, err = base64.StdEncoding.DecodeString(text)
		p.exampleLength(n, what, len(data), b)
	default:
		p.exampleLength(n, what, utf8.RuneCountInString(text), b)
		if strings.Contains(text, "\x00") {
			p.errorf(n, "%s must not contain NUL", what)
		}
		if b.Pattern != nil && !b.Pattern.MatchString(text) {
			p.errorf(n, "%s does not match the pattern %q", what, b.Pattern)
		}
	}
	if err != nil {
		forms := map[Kind]string{Timestamp: "a timestamp such as 2027-01-02T15:04:05Z", Date: "a date such as 2027-01-02", Bytes: "base64"}
		p.errorf(n, "%s must be %s", what, cmp.Or(forms[t.Kind], "a UUID"))
	}
	return text
}

func (p *parser) exampleLength(n *yaml.Node, what string, length int, b Bounds) {
	if b.MinLength != nil && length < *b.MinLength {
		p.errorf(n, "%s has length %d, below the min_length of %d", what, length, *b.MinLength)
	}
	if b.MaxLength != nil && length > *b.MaxLength {
		p.errorf(n, "%s has length %d, above the max_length of %d", what, length, *b.MaxLength)
	}
}

// exampleJSON has no contract to go by, so it follows YAML's own types.
func (p *parser) exampleJSON(n *yaml.Node, what string) json.RawMessage {
	kind := String
	switch {
	case isNull(n):
		return null
	case n.Kind == yaml.SequenceNode:
		kind = List
	case n.Kind == yaml.MappingNode:
		kind = Map
	case n.Tag == "!!bool":
		kind = Bool
	case n.Tag == "!!int" || n.Tag == "!!float":
		kind = Float64
	}
	return p.exampleValue(n, what, Type{Kind: kind, Elem: &Type{Kind: JSON}}, Bounds{})
}
