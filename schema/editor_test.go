package schema_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"

	"github.com/outboxgen/outboxgen/internal/doctest"
	"github.com/outboxgen/outboxgen/schema"
)

func editorSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	doc, err := jsonschema.UnmarshalJSON(strings.NewReader(schema.EditorSchema))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource(schema.EditorSchemaName, doc); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile(schema.EditorSchemaName)
}

// The parser answers a word that is like no other with all that it knows there.
const stranger = "§§§§§§"

var expected = regexp.MustCompile(`unknown (.*) "` + stranger + `"; expected one of \[(.*)\](.*)`)

// known puts probe at a place in a file, and returns the choices that the parser offers.
func known(t *testing.T, place, probe string) (choices []string) {
	_, problems := schema.Parse("f", fmt.Appendf(nil, place, probe))
	for _, p := range problems {
		switch match := expected.FindStringSubmatch(p.Message); {
		case match == nil, match[1] == "type": // types are the file's own names
		case match[3] != "":
			t.Fatalf("the parser lists only some choices, so this test cannot see all: %s", p)
		default:
			choices = strings.Fields(strings.ReplaceAll(match[2], `"`, ""))
		}
	}
	return slices.Sorted(slices.Values(choices))
}

func TestTheEditorSchemaHasExactlyTheParsersOptionsAndChoices(t *testing.T) {
	var compare func(s *jsonschema.Schema, place string)
	compare = func(s *jsonschema.Schema, place string) {
		if s.Ref != nil {
			s = s.Ref
		}
		var choices []string
		if s.Enum != nil {
			for _, value := range s.Enum.Values {
				choices = append(choices, fmt.Sprint(value))
			}
		}
		for probe, ours := range map[string][]string{"{" + stranger + ": 1}": slices.Collect(maps.Keys(s.Properties)), stranger: choices} {
			if slices.Sort(ours); !slices.Equal(known(t, place, probe), ours) {
				t.Errorf("at %s the parser knows %q, but %s has %q", fmt.Sprintf(place, "_"), known(t, place, probe), schema.EditorSchemaName, ours)
			}
		}
		for name, property := range s.Properties {
			compare(property, fmt.Sprintf(place, "{"+name+": %s}"))
		}
		if entry, ok := s.AdditionalProperties.(*jsonschema.Schema); ok {
			compare(entry, fmt.Sprintf(place, "{a: %s}"))
		}
		if item, ok := s.Items.(*jsonschema.Schema); ok {
			compare(item, fmt.Sprintf(place, "[%s]"))
		}
	}
	compare(editorSchema(t), "%s")
}

func TestTheEditorSchemaTakesValidFilesAndMarksMistakes(t *testing.T) {
	validate := func(text string) error {
		var decoded, value any
		if err := yaml.Unmarshal([]byte(text), &decoded); err != nil {
			t.Fatal(err)
		}
		data, err := json.Marshal(decoded)
		if err != nil || json.Unmarshal(data, &value) != nil {
			t.Fatal(err)
		}
		return editorSchema(t).Validate(value)
	}
	valid := doctest.Blocks(t, "docs/yaml.md", "yaml")
	for _, name := range []string{"examples/outbox.yaml", "internal/starter/outbox.yaml", "templates/outbox/testdata/alltypes/outbox.yaml"} {
		content, err := os.ReadFile("../" + name)
		if err != nil {
			t.Fatal(err)
		}
		valid = append(valid, string(content))
	}
	for _, text := range valid {
		if err := validate(text); err != nil {
			t.Errorf("%.60q: %v", text, err)
		}
	}
	for _, text := range []string{"evnts: {}", "events: {a: {fields: {b: {type: bool, optional: maybe}}}}", "destinations: {a: {transport: webhook}}"} {
		if validate(text) == nil {
			t.Errorf("%s passes", text)
		}
	}
}
