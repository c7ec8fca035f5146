package gocode

import (
	"slices"
	"strings"

	"github.com/outboxgen/outboxgen/internal/scaffold"
)

var (
	payloadMethods = []string{"Validate", "MarshalJSON", "UnmarshalJSON"}
	eventMethods   = append([]string{"EventType", "EventKey", "EventData"}, payloadMethods...)
	unionMembers   = append([]string{"Unknown"}, payloadMethods...)
	// go vet holds methods of these names to the signatures of the standard library.
	vettedMethods = []string{
		"GobDecode", "GobEncode", "MarshalJSON", "MarshalXML", "ReadByte", "ReadRune", "UnmarshalJSON",
		"UnmarshalXML", "UnreadByte", "UnreadRune", "WriteByte",
	}
)

// Reserved lists the Go names that the generated code keeps for itself, and
// [CheckNames] refuses.
type Reserved struct {
	Root                                []string // in the output's own package
	Package                             []string // in package events: for types, enum constants and events
	Events                              []string // for events besides
	EventFields, StructFields, Variants []string
}

// ReservedNames returns the names of the runtime, and those that are printed for any file.
func ReservedNames() (Reserved, error) {
	inEvents, err := scaffold.Exported("events")
	if err != nil {
		return Reserved{}, err
	}
	inRoot, err := scaffold.Exported(".")
	if err != nil {
		return Reserved{}, err
	}
	r := Reserved{
		Root:         append(inRoot, "EmitAll", "InTx", "Migrate", "Destinations", "NewRelay", "NewAdmin"),
		Package:      append(inEvents, "Event", "Source"),
		Events:       slices.Clone(vettedMethods),
		EventFields:  eventMethods,
		StructFields: payloadMethods,
		Variants:     unionMembers,
	}
	for _, name := range r.Root {
		if event, ok := strings.CutPrefix(name, "Emit"); ok {
			r.Events = append(r.Events, event)
		}
	}
	return r, nil
}
