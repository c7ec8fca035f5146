package gocode

import (
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/outboxgen/outboxgen/schema"
)

// brokerFiles give each broker's package a constructor for each of its destinations.
func (p printer) brokerFiles() (files []goFile) {
	for _, broker := range schema.Brokers {
		files = append(files, goFile{string(broker) + "/sink.gen.go", p.SendsBy(broker), func(f *jen.File) {
			for _, d := range p.Destinations {
				if d.Transport == broker {
					brokerSink(f, d)
				}
			}
		}})
	}
	return files
}

func brokerSink(f *jen.File, d *schema.Destination) {
	option := d.Transport.TargetOption()
	field := strings.ToUpper(option[:1]) + option[1:]
	comment := sinkFunc(d) + " is [NewSink] for the destination " + d.Name + "."
	var body []jen.Code
	if d.Target != "" {
		comment += " Its " + option + " is " + d.Target + ", unless cfg names another."
		body = append(body, jen.Id("cfg").Dot(field).Op("=").Qual("cmp", "Or").Call(jen.Id("cfg").Dot(field), jen.Lit(d.Target)))
	}
	if d.Raw {
		comment += " It sends payloads alone."
		body = append(body, jen.Id("cfg").Dot("Raw").Op("=").True())
	}
	keyed := slices.ContainsFunc(d.Events, func(e *schema.Event) bool { return e.Key != nil })
	if !keyed && (d.Transport == schema.SNS || d.Transport == schema.SQS) {
		comment += " No event has a key, so the " + option + " need not be FIFO."
		body = append(body, jen.Id("cfg").Dot("Unordered").Op("=").True())
	}
	sectionf(f, "%s", comment)
	f.Func().Id(sinkFunc(d)).Params(jen.Id("cfg").Id("SinkConfig")).Params(jen.Op("*").Id("Sink"), jen.Error()).
		Block(append(body, jen.Return(jen.Id("NewSink").Call(jen.Id("cfg"))))...)
}
