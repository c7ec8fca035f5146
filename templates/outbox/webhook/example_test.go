package webhook_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/outboxgen/outboxgen/templates/outbox"
	"github.com/outboxgen/outboxgen/templates/outbox/webhook"
)

// A sink posts to a handler that has the same secret. They are usually in two services.
func Example() {
	secrets := []string{"whsec_bWFrZSB5b3VyIG93bjogb3BlbnNzbCByYW5k"}

	receiver := outbox.SinkFunc(func(_ context.Context, m outbox.Message) error {
		fmt.Printf("%s %s\n", m.Type, m.Data)
		return nil
	})
	handler, err := webhook.NewHandler(receiver, webhook.HandlerConfig{Secrets: secrets})
	if err != nil {
		log.Fatal(err)
	}
	server := httptest.NewServer(handler)
	defer server.Close()

	erp, err := webhook.NewSink(webhook.SinkConfig{URL: server.URL, Secrets: secrets})
	if err != nil {
		log.Panic(err)
	}
	m := outbox.Message{ID: "1", Source: "shop/orders", Type: "shop.order.created", Data: []byte(`{"order_id":7}`)}
	fmt.Println(erp.Send(context.Background(), m))
	// Output:
	// shop.order.created {"order_id":7}
	// <nil>
}

// Errors keep the request's secrets out, even where the server repeats them.
func ExampleNewSink() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "unknown key "+r.Header.Get("X-Api-Key"), http.StatusUnauthorized)
	}))
	defer server.Close()

	erp, err := webhook.NewSink(webhook.SinkConfig{URL: server.URL, Headers: http.Header{"X-Api-Key": {"an-expired-key"}}})
	if err != nil {
		log.Panic(err)
	}
	err = erp.Send(context.Background(), outbox.Message{ID: "1", Source: "shop/orders", Type: "shop.order.created", Data: []byte("{}")})
	fmt.Println(err)
	fmt.Println("unavailable:", outbox.IsUnavailable(err))
	// Output:
	// webhook: HTTP 401 Unauthorized: unknown key [redacted]
	// unavailable: true
}

// While a secret is rotated, the handler takes both.
func ExampleNewHandler() {
	var receiver *outbox.Receiver // from the consumer's generated constructor
	handler, err := webhook.NewHandler(receiver, webhook.HandlerConfig{
		Secrets: []string{os.Getenv("WEBHOOK_SECRET"), os.Getenv("OLD_WEBHOOK_SECRET")},
	})
	if err != nil {
		log.Fatal(err)
	}
	http.Handle("/events", handler)
}

func ExampleClassify() {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "no such customer", http.StatusUnprocessableEntity)
	}))
	defer api.Close()

	err := webhook.Classify(api.Client().Post(api.URL, "application/json", strings.NewReader("{}")))
	fmt.Println(err)
	fmt.Println("permanent:", outbox.IsPermanent(err))
	// Output:
	// webhook: HTTP 422 Unprocessable Entity: no such customer
	// permanent: true
}
