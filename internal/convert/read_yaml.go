package convert

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/outboxgen/outboxgen/internal/yamldoc"
)

func (r *reader) fromYAML(data []byte) (*node, error) {
	root, second, err := yamldoc.Decode(data)
	switch {
	case err != nil:
		return nil, invalidf("%s: neither JSON nor YAML: %.200s", r.doc.name, strings.TrimPrefix(err.Error(), "yaml: "))
	case root == nil:
		return nil, invalidf("%s: the file is empty", r.doc.name)
	case second != nil:
		return nil, invalidf("%s:%d: a second YAML document starts here; give each schema a file", r.doc.name, second.Line)
	}
	return r.yamlValue(root, 0)
}

func (r *reader) yamlValue(y *yaml.Node, depth int) (*node, error) {
	if y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	n, err := r.newNode(y.Line, depth)
	if err != nil {
		return nil, err
	}
	switch {
	case y.Kind == yaml.MappingNode:
		n.kind = objectType
		return n, r.yamlMembers(y, n, depth)
	case y.Kind == yaml.SequenceNode:
		n.kind = arrayType
		for _, item := range y.Content {
			child, err := r.yamlValue(item, depth+1)
			if err != nil {
				return nil, err
			}
			r.add(n, "", child)
		}
	case y.Tag == "!!null":
		n.kind = nullType
	case y.Tag == "!!bool":
		n.kind, n.text = boolType, strings.ToLower(y.Value)
	case y.Tag == "!!int" || y.Tag == "!!float":
		n.setNumber(strings.ReplaceAll(y.Value, "_", ""))
	default:
		n.kind, n.text = stringType, y.Value
	}
	return n, nil
}

func (r *reader) yamlMembers(y *yaml.Node, n *node, depth int) error {
	var merged []*node
	for pair := range slices.Chunk(y.Content, 2) {
		child, err := r.yamlValue(pair[1], depth+1)
		switch {
		case err != nil:
			return err
		case pair[0].Tag != "!!merge":
			child.line = pair[0].Line
			r.add(n, pair[0].Value, child)
		case child.is(arrayType):
			merged = append(merged, child.children...)
		default:
			merged = append(merged, child)
		}
	}
	for _, source := range merged {
		for _, member := range source.children {
			if n.get(member.key) == nil {
				r.add(n, member.key, member)
			}
		}
	}
	return nil
}
