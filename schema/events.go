package schema

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

var keyKinds = []Kind{String, UUID, Int32, Int64, Enum, Bool, Float64, Decimal, Timestamp, Date}

func (p *parser) declareEvents(n *yaml.Node, source string) []*Event {
	var events []*Event
	byWireType := make(map[string]*Event)
	for _, declared := range p.entries(n, "events") {
		e := p.event(declared)
		e.Source = source
		if other := byWireType[e.WireType]; other != nil && e.WireType != "" {
			p.problems.Addf(e.Pos, "event %q has the type %q on the wire, as has %q at %s; give one of them another type",
				e.Name, e.WireType, other.Name, other.Pos)
		}
		byWireType[e.WireType] = e
		p.events.add(e.Name, e)
		events = append(events, e)
	}
	return events
}

func (p *parser) event(declared entry) *Event {
	o := p.options(declared.value, "event", declOptions("type", "aggregate", "key", "fields", "draft", "examples")...)
	name := nameSpelling
	if strings.Contains(declared.key.Value, ".") {
		name.rule += "; a name with dots goes in the event's type"
	}
	e := &Event{
		Decl:      p.decl(declared.key, "event name", name, o),
		Aggregate: p.spelt(o["aggregate"], "aggregate", headerSpelling),
		Fields:    p.fields(o["fields"]),
		Draft:     p.boolean(o["draft"], "draft"),
	}
	if o["type"] != nil || e.GoName != "" {
		e.WireType = p.spelt(cmp.Or(o["type"], declared.key), "the event's type on the wire", headerSpelling)
	}
	e.Key = p.key(o["key"], e.Fields)
	for _, example := range p.list(o["examples"], "examples") {
		e.Examples = append(e.Examples, p.example(example, e.Fields))
	}
	return e
}

func (p *parser) key(n *yaml.Node, fields []*Field) *Field {
	name, ok := p.text(n, "key")
	if !ok {
		return nil
	}
	field := fieldNamed(fields, name)
	switch {
	case field == nil:
		p.unknown(p.pos(n), "key field", name, fieldNames(fields))
	case field.Optional || field.Nullable:
		p.errorf(n, "the key %q must be a required field; remove optional and nullable at %s", name, field.Pos)
	case field.Type.Kind != "" && !slices.Contains(keyKinds, field.Type.Kind):
		p.errorf(n, "the key %q is of type %s, and must be one of %v", name, field.Type, keyKinds)
	}
	return field
}

func (p *parser) destination(declared entry) *Destination {
	o := p.options(declared.value, "destination", append(declOptions("transport", "events"), brokerOptions...)...)
	d := &Destination{
		Decl:      p.decl(declared.key, "destination name", storedSpelling, o),
		Transport: Transport(p.oneOf(o["transport"], "transport", outboundTransports...)),
		Events:    p.selection(declared.key, o["events"]),
	}
	if o["transport"] == nil {
		p.errorf(declared.key, "destination %.80q needs a transport, such as webhook", d.Name)
	}
	p.brokerOptions(d, o)
	for _, e := range d.Events {
		e.Routes = append(e.Routes, d)
	}
	return d
}

func (p *parser) consumer(declared entry) *Consumer {
	o := p.options(declared.value, "consumer", declOptions("transports", "events")...)
	c := &Consumer{
		Decl:   p.decl(declared.key, "consumer name", storedSpelling, o),
		Events: p.selection(declared.key, o["events"]),
	}
	for _, n := range p.list(o["transports"], "transports") {
		if n.Value == string(SNS) {
			p.errorf(n, "a consumer receives from SNS through a queue that is subscribed to the topic; write sqs")
			continue
		}
		c.Transports = append(c.Transports, Transport(p.oneOf(n, "consumer transport", inboundTransports...)))
	}
	for _, e := range c.Events {
		e.Consumers = append(e.Consumers, c)
	}
	return c
}

// selection reads the events of the destination or consumer declared at key.
func (p *parser) selection(key, n *yaml.Node) []*Event {
	var events []*Event
	switch {
	case n == nil:
		p.errorf(key, "%.80q needs events: a list of names, or all", key.Value)
	case n.Kind == yaml.ScalarNode && n.Value == "all":
		for _, name := range p.events.names {
			events = append(events, p.events.byName[name])
		}
		if len(events) == 0 {
			p.errorf(n, "the file declares no events")
		}
	case n.Kind == yaml.ScalarNode:
		p.errorf(n, "events must be all, or a list of names in [ ]")
	default:
		events = p.listedEvents(n)
	}
	return events
}

func (p *parser) listedEvents(n *yaml.Node) []*Event {
	var events []*Event
	listed := make(map[*Event]bool)
	for _, item := range p.list(n, "events") {
		name, ok := p.text(item, "an event's name")
		e, imp := p.events.byName[name], p.importOf(name)
		if imp != nil {
			e = imported(p, item, imp, imp.events, "event", name)
		}
		switch {
		case !ok, e == nil && imp != nil:
		case e == nil && name == "all":
			p.errorf(item, "for every event write events: all, with no [ ]")
		case e == nil:
			p.unknown(p.pos(item), "event", name, p.events.names)
		case listed[e]:
			p.errorf(item, "event %q is listed twice", name)
		default:
			listed[e] = true
			events = append(events, e)
		}
	}
	return events
}
