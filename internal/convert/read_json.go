package convert

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
)

// A jsonStream is a decoder that knows its line.
type jsonStream struct {
	*json.Decoder
	data          []byte
	counted, line int
}

func (r *reader) fromJSON(data []byte) (*node, error) {
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		return nil, invalidf("%s:%d: invalid JSON: %v", r.doc.name, 1+bytes.Count(data[:syntax.Offset], []byte("\n")), syntax)
	}
	s := &jsonStream{Decoder: json.NewDecoder(bytes.NewReader(data)), data: data, line: 1}
	s.UseNumber()
	return r.jsonValue(s, 0)
}

func (r *reader) jsonValue(s *jsonStream, depth int) (*node, error) {
	token, err := s.Token()
	if err != nil {
		return nil, err
	}
	offset := int(s.InputOffset())
	s.line, s.counted = s.line+bytes.Count(s.data[s.counted:offset], []byte("\n")), offset
	n, err := r.newNode(s.line, depth)
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case string:
		n.kind, n.text = stringType, token
	case bool:
		n.kind, n.text = boolType, strconv.FormatBool(token)
	case json.Number:
		n.setNumber(token.String())
	case json.Delim:
		if n.kind = arrayType; token == '{' {
			n.kind = objectType
		}
		return n, r.jsonChildren(s, n, depth)
	default:
		n.kind = nullType
	}
	return n, nil
}

func (r *reader) jsonChildren(s *jsonStream, n *node, depth int) error {
	for s.More() {
		var key string
		if n.kind == objectType {
			token, err := s.Token()
			if err != nil {
				return err
			}
			key, _ = token.(string)
		}
		child, err := r.jsonValue(s, depth+1)
		if err != nil {
			return err
		}
		r.add(n, key, child)
	}
	_, err := s.Token()
	return err
}
