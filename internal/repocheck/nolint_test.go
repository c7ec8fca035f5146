package repocheck

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/outboxgen/outboxgen/internal/doctest"
	"github.com/outboxgen/outboxgen/internal/testserver"
)

// nolintlint finds a directive that silences nothing only if its linter is enabled.
func TestDirectivesSilenceOnlyLintersThatRun(t *testing.T) {
	var config struct{ Linters struct{ Enable []string } }
	testserver.Check(t, yaml.Unmarshal([]byte(doctest.Read(t, ".golangci.yml")), &config))
	standard := []string{"errcheck", "govet", "ineffassign", "staticcheck", "unused"}
	enabled := slices.Concat(standard, config.Linters.Enable)
	directive := regexp.MustCompile(`//nolint:([\w,]+)`)
	for _, name := range files(t, ".go") {
		text := doctest.Read(t, name)
		if strings.HasPrefix(text, "// Code generated") {
			continue // its template is checked, and a copy that git ignores may be old
		}
		for _, match := range directive.FindAllStringSubmatch(text, -1) {
			for linter := range strings.SplitSeq(match[1], ",") {
				if !slices.Contains(enabled, linter) {
					t.Errorf("%s silences %s, which .golangci.yml does not enable", name, linter)
				}
			}
		}
	}
}
