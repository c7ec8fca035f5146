package schema

import (
	"gopkg.in/yaml.v3"

	"github.com/outboxgen/outboxgen/internal/yamldoc"
)

const (
	// MaxFileBytes is the size of the largest file that [Parse] reads.
	MaxFileBytes = 4 << 20
	// MaxFields is the most fields that one event or struct may have.
	MaxFields = 2000
)

const (
	maxNesting   = 64
	maxEndpoints = 200 // destinations, and again consumers and imports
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
	root, second, err := yamldoc.Decode(data)
	budget := maxExpandedBytes
	switch {
	case err != nil:
		p.syntax(data, err)
	case root == nil:
		p.problems.Addf(p.start(), "the file is empty; declare source and events")
	case second != nil:
		p.errorf(second, "a second YAML document starts here; remove the --- and keep one")
	case p.withinLimits(root, root, 0, &budget):
		return root
	}
	return nil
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
