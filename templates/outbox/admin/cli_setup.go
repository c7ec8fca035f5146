package admin

import (
	"context"
	"slices"
	"strings"

	"github.com/outboxgen/outboxgen/templates/outbox"
)

func prepareMigrate(s *session) func(context.Context) error {
	return func(ctx context.Context) error {
		if err := s.ops.Migrate(ctx); err != nil {
			return err
		}
		show(s, struct{}{}, func() { s.sayf("The tables are up to date.") })
		return nil
	}
}

func prepareDoctor(s *session) func(context.Context) error {
	opts := outbox.DoctorOptions{Progress: s.progress}
	s.text("role", "check the grants of the database role with this `name`, not this connection's", &opts.Role)
	return func(ctx context.Context) error {
		findings, err := s.ops.Doctor(ctx, opts)
		if err != nil {
			return err
		}
		show(s, findings, func() {
			for _, f := range findings {
				if f.Problem == "" {
					s.sayf("%s: ok", f.Check)
					continue
				}
				s.sayf("%s: %s", f.Check, f.Problem)
				for line := range strings.SplitSeq(f.Remedy, "\n") {
					s.sayf("    %s", line)
				}
			}
		})
		return findingIf(slices.ContainsFunc(findings, func(f outbox.Finding) bool { return f.Problem != "" }))
	}
}

func prepareIndex(s *session) func(context.Context) error {
	return func(ctx context.Context) error {
		statements, err := s.ops.SearchIndexes(ctx)
		if err != nil {
			return err
		}
		show(s, statements, func() {
			for _, statement := range statements {
				s.sayf("%s;", statement)
			}
		})
		return nil
	}
}
