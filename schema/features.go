package schema

import (
	"slices"

	"gopkg.in/yaml.v3"
)

// Feature is an optional part of the output.
type Feature string

// Admin is outbox.Admin and the package admin.
const Admin Feature = "admin"

// CDC is the package cdc, which wakes relays from the database's own log.
const CDC Feature = "cdc"

// Otel is the package outboxotel.
const Otel Feature = "otel"

// Test is the package outboxtest.
const Test Feature = "test"

var featureNames = []string{string(Admin), string(CDC), string(Otel), string(Test)}

// defaultFeatures has Admin only if events can wait in the service's own tables.
func (f *File) defaultFeatures() []Feature {
	if len(f.Destinations) > 0 || slices.ContainsFunc(f.Consumers, (*Consumer).Parks) {
		return []Feature{Admin, Test}
	}
	return []Feature{Test}
}

// Has reports whether the file asks for feature, in words or by default.
func (f *File) Has(feature Feature) bool { return slices.Contains(f.Features, feature) }

// Administered reports whether the output has an Admin, which takes a database.
// The gauges and a test's drain read the backlogs through it.
func (f *File) Administered() bool {
	return (f.Has(Admin) || f.Has(Otel) || f.Has(Test) && len(f.Destinations) > 0) && len(f.Emitted())+len(f.Consumers) > 0
}

func (p *parser) features(f *File, n *yaml.Node) (features []Feature) {
	switch {
	case n == nil:
		return f.defaultFeatures()
	case n.Kind == yaml.SequenceNode && len(n.Content) == 0:
		return nil
	}
	for _, item := range p.list(n, "features") {
		features = append(features, Feature(p.oneOf(item, "feature", featureNames...)))
	}
	return features
}

func (p *parser) checkCDC(f *File, features *yaml.Node) {
	if f.Has(CDC) && len(f.Destinations) == 0 {
		p.errorf(features, "the feature cdc needs a destination, since it wakes relays")
	}
}
