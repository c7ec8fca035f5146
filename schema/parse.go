package schema

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

const (
	defaultPayloadBytes = 1 << 20
	// PayloadCeiling is the most that max_payload_bytes may be.
	PayloadCeiling = 16 << 20
)

var (
	// Sources and wire names travel in the headers of every transport.
	headerSpelling = spelling{
		regexp.MustCompile(`^[A-Za-z0-9._~:/?#@!$&'()*+,;=%-]{1,255}$`),
		"have 1 to 255 characters that a URL can hold: ASCII letters, digits and punctuation such as . / : - _",
	}
	prefixSpelling = spelling{
		regexp.MustCompile(`^[a-z_][a-z0-9_]{0,29}$`),
		"have 1 to 30 lower-case letters, digits and _, and not start with a digit",
	}
	schemaSpelling = spelling{
		regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,62}$`),
		"have 1 to 63 letters, digits, _ and -, and start with a letter or _",
	}
	outputSpelling = spelling{
		regexp.MustCompile(`^[^/\\:\pC][^\\:\pC]*$`),
		"be a directory relative to this file, with / between its parts",
	}
)

type parser struct {
	path     string
	problems Problems
	types    index[*Named]
	events   index[*Event]
	imports  index[*Import]
	resolver Resolver
}

// An index finds declarations by name, and keeps the names for suggestions.
type index[T any] struct {
	byName map[string]T
	names  []string
}

func (x *index[T]) add(name string, value T) {
	if x.byName == nil {
		x.byName = make(map[string]T)
	}
	x.byName[name] = value
	x.names = append(x.names, name)
}

// Parse reads the YAML in data, which messages call name. With problems it also
// returns as much of the file as made sense, so that a caller can look for more.
func Parse(name string, data []byte) (*File, Problems) { return ParseWith(name, data, nil) }

// ParseWith is [Parse] for a file that may have imports, which resolver reads.
func ParseWith(name string, data []byte, resolver Resolver) (*File, Problems) {
	p := &parser{path: name, resolver: resolver}
	file := &File{}
	switch root := p.document(data); {
	case root == nil:
	case root.Kind != yaml.MappingNode:
		p.errorf(root, "the file must be a mapping with keys such as source and events")
	default:
		file = p.file(root)
	}
	return file, p.problems
}

func (p *parser) file(root *yaml.Node) *File {
	// Keys that start with x- are a home for anchors.
	entries := slices.DeleteFunc(p.entries(root, "the file"), func(e entry) bool { return strings.HasPrefix(e.key.Value, "x-") })
	o := p.pick(entries, "top-level", []string{
		"source", "output", "max_payload_bytes", "database", "types", "events", "destinations", "consumers",
		"features", "imports", "waivers",
	})
	f := &File{
		Source:          p.source(o["source"]),
		Output:          path.Clean(cmp.Or(p.spelt(o["output"], "output", outputSpelling), "outbox")),
		OutputPos:       p.pos(cmp.Or(o["output"], root)),
		MaxPayloadBytes: defaultPayloadBytes,
		Database:        p.database(o["database"]),
	}
	if limit := p.integer(o["max_payload_bytes"], "max_payload_bytes", 2, PayloadCeiling); limit != nil {
		f.MaxPayloadBytes = *limit
	}
	f.Imports, f.Waivers = p.declareImports(o["imports"]), p.waivers(o["waivers"])
	f.Types = p.namedTypes(o["types"])
	f.Events = p.declareEvents(o["events"], f.Source)
	switch {
	case len(f.Events) > 0 && o["source"] == nil:
		p.errorf(root, "source is missing; name the service that emits these events, as in source: shop/orders")
	case len(f.Events)+len(f.Types)+len(f.Imports) == 0 && len(p.problems) == 0:
		p.errorf(root, "the file declares nothing; add events")
	}
	for _, e := range p.fewEntries(o["destinations"], "destinations", maxEndpoints) {
		f.Destinations = append(f.Destinations, p.destination(e))
	}
	for _, e := range p.fewEntries(o["consumers"], "consumers", maxEndpoints) {
		f.Consumers = append(f.Consumers, p.consumer(e))
	}
	f.Features = p.features(f, o["features"])
	if f.Database.Partition != "" && len(f.Destinations) == 0 {
		p.errorf(o["database"], "partition needs a destination, since relays create and drop the partitions")
	}
	p.checkEngineHas(f, o["features"])
	p.checkExternal(f, o["destinations"])
	p.checkCDC(f, o["features"])
	p.checkImportedEvents(f)
	f.findUsed()
	return f
}

func (p *parser) source(n *yaml.Node) string {
	source := p.spelt(n, "source", headerSpelling)
	if _, err := url.Parse(source); err != nil {
		p.errorf(n, "source %q must be a URI reference, such as shop/orders", source)
	}
	return source
}
