package gocode

import (
	"github.com/dave/jennifer/jen"
)

func (p printer) migrateFile(f *jen.File) {
	sectionf(f, "Migrate creates the tables that are missing. Any number of processes may call it at once.")
	migrate := p.store("Migrate").Call(jen.Id("ctx"), p.pool())
	f.Func().Id("Migrate").Params(ctxParam(), p.poolParam()).Error().BlockFunc(func(g *jen.Group) {
		g.Add(refuseNilPool("Migrate"))
		if len(p.Destinations) == 0 {
			g.Return(migrate)
			return
		}
		g.If(jen.Err().Op(":=").Add(migrate), jen.Err().Op("!=").Nil()).Block(jen.Return(jen.Err()))
		g.Return(p.log().Dot("Claim").Call(jen.Id("ctx"), p.events("Source")))
	})
}
