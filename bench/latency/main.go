// Latency measures the time from a commit's return to the sink, on throwaway servers with fsync on.
// It prints Markdown tables, and its progress on standard error.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"time"
)

// plan is what the flags ask for.
type plan struct {
	rounds int
	// scale multiplies the numbers of events, and the idle waits.
	scale  float64
	copies int
	mysql  bool
	fsync  bool
}

// A load is events at a steady rate, in each round.
type load struct{ perSecond, events int }

var (
	loads = []load{{20, 60}, {500, 750}, {1000, 1500}}
	idles = []time.Duration{30 * time.Second, time.Minute}
)

func main() {
	serveIfChild()
	p := plan{fsync: true}
	flag.IntVar(&p.rounds, "rounds", 2, "turns for each contender at each rate; their samples are pooled")
	flag.Float64Var(&p.scale, "scale", 1, "multiplies the numbers of events, and the idle waits")
	flag.IntVar(&p.copies, "copies", 10, "idle relays for each of our contenders, each of which gives one sample")
	flag.BoolVar(&p.mysql, "mysql", true, "measure on MySQL or MariaDB too")
	flag.Parse()
	if flag.NArg() > 0 || p.rounds < 1 || p.scale <= 0 || p.copies < 1 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(context.Background(), p, os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "latency:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, p plan, out, progress io.Writer) error {
	engines := []engine{postgres}
	if p.mysql {
		engines = append(engines, mysql)
	}
	// The engines take turns under load, and share the idle waits.
	var all []*result
	for _, e := range engines {
		server, err := e.start(p.fsync)
		if err != nil {
			return err
		}
		defer server.stop() //nolint:errcheck // its sandbox also ends with the process
		var results []*result
		for _, c := range e.entrants {
			results = append(results, &result{entrant: c, server: server, samples: make([][]time.Duration, len(loads)+len(idles))})
		}
		all = append(all, results...)
		for round := range p.rounds {
			for _, r := range results {
				fmt.Fprintf(progress, "round %d: %s\n", round+1, r.name)
				if err := r.underLoad(ctx, p); err != nil {
					return fmt.Errorf("%s: %w", r.name, err)
				}
			}
			slices.Reverse(results)
		}
	}
	fmt.Fprintln(progress, "idling")
	if err := afterIdling(ctx, p, all); err != nil {
		return fmt.Errorf("after idling: %w", err)
	}
	printTables(out, p, all)
	return nil
}
