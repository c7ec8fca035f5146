package schema

import (
	"gopkg.in/yaml.v3"
)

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
