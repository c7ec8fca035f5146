package schema

import (
	"bytes"
	"errors"
	"io"

	"go.yaml.in/yaml/v3"
)

// MaxFileBytes is the size of the largest file that [Parse] reads.
const MaxFileBytes = 4 << 20

const (
	maxNesting   = 64
	maxFields    = 2000 // of one event or struct
	maxEndpoints = 200  // destinations, and again consumers
	// maxExpandedBytes bounds the file with its aliases written out, where each
	// value counts as its text and nodeBytes more.
	maxExpandedBytes = 16 << 20
	nodeBytes        = 8
)

// document returns the root of the file's one YAML document, or nil if it cannot
// be read any further.
func (p *parser) document(data []byte) *yaml.Node {
	if len(data) > MaxFileBytes {
		p.problems.Addf(p.start(), "the file is larger than the limit of %d MiB", MaxFileBytes>>20)
		return nil
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			p.problems.Addf(p.start(), "the file is empty; declare source and events")
			return nil
		case errors.Is(err, io.EOF):
			if budget := maxExpandedBytes; !p.withinLimits(root, root, 0, &budget) {
				return nil
			}
			return root
		case err != nil:
			p.syntax(data, err)
			return nil
		case isNull(doc.Content[0]):
		case root != nil:
			p.errorf(&doc, "a second YAML document starts here; remove the --- and keep one")
			return nil
		default:
			root = doc.Content[0]
		}
	}
}

// withinLimits walks n as the parser will, through its aliases, so that nothing
// later needs a guard. It blames the outermost alias, if there is one.
func (p *parser) withinLimits(n, blame *yaml.Node, depth int, budget *int) bool {
	if blame.Kind != yaml.AliasNode {
		blame = n
	}
	n = resolve(n)
	if *budget -= len(n.Value) + nodeBytes; *budget < 0 {
		p.errorf(blame, "with its aliases written out, the file is larger than the limit of %d MiB", maxExpandedBytes>>20)
		return false
	}
	if depth > maxNesting {
		p.errorf(blame, "nested deeper than the limit of %d levels, or an alias contains itself", maxNesting)
		return false
	}
	for _, child := range n.Content {
		if !p.withinLimits(child, blame, depth+1, budget) {
			return false
		}
	}
	return true
}
