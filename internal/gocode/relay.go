package gocode

import (
	"github.com/dave/jennifer/jen"

	"github.com/outboxgen/outboxgen/schema"
)

func (p printer) relayFile(f *jen.File) {
	sectionf(f, "The names of the destinations, as the tables and [RelayOptions] know them.")
	f.Const().DefsFunc(func(g *jen.Group) {
		for _, d := range p.Destinations {
			g.Id(destinationConstant(d)).Op("=").Lit(d.Name)
		}
	})
	sectionf(f, "Destinations holds a sink for each destination. None may be nil: use [Elsewhere] for one that another process serves.")
	f.Type().Id("Destinations").StructFunc(func(g *jen.Group) {
		for _, d := range p.Relayed() {
			constructor := string(d.Transport) + ".NewSink"
			if d.Transport == schema.Custom {
				constructor = "[" + sinkFunc(d) + "]"
			} else if d.Transport.TargetOption() != "" {
				constructor = string(d.Transport) + "." + sinkFunc(d)
			}
			doc(g, d.Decl, d.GoName+" takes a sink such as "+constructor+" returns.")
			g.Id(d.GoName).Id("Sink")
		}
	})
	p.newRelay(f)
	for _, d := range p.Relayed() {
		if d.Transport == schema.Custom {
			p.sender(f, d)
		}
	}
}

// log is the store of a relay on pool.
func (p printer) log() *jen.Statement {
	if p.Database.Partition == schema.PartitionDaily {
		return p.store("NewDailyLog").Call(p.pool())
	}
	return p.store("NewLog").Call(p.pool())
}

func (p printer) newRelay(f *jen.File) {
	destinations := jen.Index().Id("destination").CustomFunc(eachOnALine, func(g *jen.Group) {
		if len(p.Relayed()) == 0 {
			g.Id("retentionOnly")
		}
		for _, d := range p.Relayed() {
			g.Values(
				jen.Id("name").Op(":").Id(destinationConstant(d)),
				jen.Id("field").Op(":").Lit(d.GoName),
				jen.Id("sink").Op(":").Id("to").Dot(d.GoName),
			)
		}
	})
	log := p.log()
	if p.adapted() {
		log = p.store("Prompt").Call(log)
	}
	sectionf(f, "NewRelay returns a relay that carries committed events to their destinations, once [Relay.Run] is called. Any number of relays share the work.")
	f.Func().Id("NewRelay").Params(p.poolParam(), jen.Id("to").Id("Destinations"), jen.Id("opts").Id("RelayOptions")).
		Params(jen.Op("*").Id("Relay"), jen.Error()).Block(
		needPool("NewRelay"),
		jen.Return(jen.Id("newRelay").Call(log, p.events("Source"), destinations, jen.Id("opts"))))
}

func (p printer) sender(f *jen.File, d *schema.Destination) {
	sectionf(f, "%s sends events to %s. Its methods follow the rules of [Sink].", senderInterface(d), d.Name)
	p.eventInterface(f, senderInterface(d), d.Events, ctxParam())
	sectionf(f, "%s returns the sink that hands events to sender.", sinkFunc(d))
	f.Func().Id(sinkFunc(d)).Params(jen.Id("sender").Id(senderInterface(d))).Id("Sink").Block(
		jen.If(jen.Id("sender").Op("==").Nil()).Block(jen.Return(jen.Nil()).Comment("which NewRelay refuses")),
		jen.Return(jen.Id("SinkFunc").Call(jen.Func().Params(ctxParam(), jen.Id("m").Id("Message")).Error().Block(
			jen.Switch(jen.Id("m").Dot("Type")).BlockFunc(func(g *jen.Group) {
				for _, e := range d.Events {
					g.Case(p.events(typeConstant(e))).Block(
						jen.Return(jen.Id("sendAs").Call(jen.Id("ctx"), jen.Id("m"), jen.Id("sender").Dot(e.GoName))))
				}
			}),
			jen.Return(jen.Id("unknownType").Call(jen.Id("m"))),
		))))
}

// eventInterface prints an interface with a method for each event.
func (p printer) eventInterface(f *jen.File, name string, events []*schema.Event, leading ...jen.Code) {
	f.Type().Id(name).InterfaceFunc(func(g *jen.Group) {
		for _, e := range events {
			if e.Deprecated != "" {
				g.Comment("//lint:ignore SA1019 A deprecated event is carried like any other.")
			}
			g.Id(handlerMethod(e)).Params(jen.List(leading...), jen.Id("e").Add(p.declaredIn(e.Import, e.GoName)), jen.Id("m").Id("Meta")).Error()
		}
	})
}
