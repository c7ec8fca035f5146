// Package export describes a YAML file's events for other languages and for
// people: as JSON Schema, AsyncAPI and Markdown, and as Debezium's connector.
package export

import (
	"bytes"
	"encoding/json"
	"slices"
)

// An object is a JSON object that keeps its order.
type object []member

type member struct {
	key   string
	value any // whatever encoding/json takes
}

func (o *object) set(key string, value any) { *o = append(*o, member{key, value}) }

// setText leaves out an empty text.
func (o *object) setText(key, text string) {
	if text != "" {
		o.set(key, text)
	}
}

// MarshalJSON writes the members in order.
func (o object) MarshalJSON() ([]byte, error) {
	var members [][]byte
	for _, m := range o {
		key, _ := encode(m.key, "") // a string always encodes
		value, err := encode(m.value, "")
		if err != nil {
			return nil, err
		}
		members = append(members, slices.Concat(key, []byte(":"), value))
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")), nil
}

func encode(value any, indent string) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(value)
	return out.Bytes(), err
}

func ref(pointer string) object { return object{{"$ref", pointer}} }
