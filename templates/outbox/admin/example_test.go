package admin_test

import (
	"context"
	"log"
	"net/http"
	"os"

	"github.com/outboxgen/outboxgen/templates/outbox"
	"github.com/outboxgen/outboxgen/templates/outbox/admin"
)

var ops *outbox.Admin // from outbox.NewAdmin

// A service takes the operator's commands behind a word of its own, as in "shop outbox status".
func ExampleMain() {
	if len(os.Args) > 1 && os.Args[1] == "outbox" {
		os.Exit(admin.Main(context.Background(), ops, os.Args[2:]))
	}
}

func ExampleRun() {
	admin.Run(context.Background(), ops, []string{"help", "status"}, os.Stdout, os.Stderr)
	// Output:
	// status [FLAGS]
	// Show each destination's backlog, lag and relays.
	//
	//   --destination NAME  only the destination with this name
	//   --json              print JSON
	//   --max-lag DURATION  exit with 1 if an undelivered event is older than this duration
}

// The service's own sign-on says who the visitor is.
func ExampleHandler() {
	var signedIn func(*http.Request) (name string, onCall bool) // name is empty for a stranger

	page, err := admin.Handler(context.Background(), ops, admin.HandlerConfig{
		Title: "Shop outbox",
		Authorize: func(_ http.ResponseWriter, r *http.Request) admin.Operator {
			name, onCall := signedIn(r)
			return admin.Operator{Name: name, MayChange: onCall}
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	http.Handle("/ops/outbox/", page)
}
