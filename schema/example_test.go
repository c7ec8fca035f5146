package schema_test

import (
	"fmt"
	"log"

	"github.com/outboxgen/outboxgen/schema"
)

func ExampleParse() {
	file, problems := schema.Parse("outbox.yaml", []byte(`
source: shop/orders
events:
  order_created:
    key: order_id
    fields:
      order_id: uuid
      tags: list<string>
destinations:
  erp: {transport: webhook, events: all}
`))
	if err := problems.Err(); err != nil {
		log.Fatal(err)
	}
	for _, e := range file.Events {
		fmt.Println(e.GoName, "is ordered by", e.Key.Name, "and goes to", e.Routes[0].Name)
		for _, field := range e.Fields {
			fmt.Println(field.Pos, field.GoName, field.Type)
		}
	}
	// Output:
	// OrderCreated is ordered by order_id and goes to erp
	// outbox.yaml:7:7 OrderID uuid
	// outbox.yaml:8:7 Tags list<string>
}

func ExampleParseWith() {
	resolver := func(imp *schema.Import) (*schema.File, error) {
		contract, problems := schema.Parse(imp.Origin.Path, []byte("{source: bank, events: {captured: {}, refunded: {}}}"))
		return contract, problems.Err()
	}
	file, problems := schema.ParseWith("outbox.yaml", []byte(`
imports:
  payments: ../payments/outbox.yaml
consumers:
  ledger: {events: [payments.captured]}
`), resolver)
	if err := problems.Err(); err != nil {
		log.Fatal(err)
	}
	for _, e := range file.Imports[0].Used.Events {
		fmt.Println(e.QualifiedName(), "from", e.Source)
	}
	// Output: payments.captured from bank
}

// A rule of your own is reported along with the parser's.
func ExampleProblems() {
	file, problems := schema.Parse("outbox.yaml", []byte(`
source: shop/orders
events:
  order_created:
    fields: {note: strng}
`))
	for _, e := range file.Events {
		if e.Description == "" {
			problems.Addf(e.Pos, "event %q needs a description", e.Name)
		}
	}
	fmt.Println(problems.Err())
	// Output:
	// outbox.yaml:4:3: event "order_created" needs a description
	// outbox.yaml:5:20: unknown type "strng"; did you mean "string"?
}

func ExampleFile_Contract() {
	file, problems := schema.Parse("outbox.yaml", []byte(`
source: shop/sessions
events:
  session_ended:
    fields:
      client: {type: string, go_type: net/netip.Addr}
destinations:
  analytics: {transport: custom, events: all}
`))
	if err := problems.Err(); err != nil {
		log.Fatal(err)
	}
	contract, err := file.Contract()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(contract))
	// Output:
	// source: shop/sessions
	// events:
	//   session_ended:
	//     type: session_ended
	//     fields:
	//       client: string
}

func ExampleTypeSet() {
	file, problems := schema.Parse("outbox.yaml", []byte(`
source: shop/orders
types:
  currency: {enum: [EUR, VND]}
  money: {fields: {amount: decimal, currency: currency}}
  address: {fields: {city: string}}
events:
  order_paid: {fields: {parts: list<money>}}
`))
	if err := problems.Err(); err != nil {
		log.Fatal(err)
	}
	used := make(schema.TypeSet)
	used.AddFields(file.Events[0].Fields)
	for _, t := range file.Types {
		fmt.Println(t.Name, used[t])
	}
	// Output:
	// currency true
	// money true
	// address false
}

func ExampleGoName() {
	for _, name := range []string{"order_id", "orderId", "ORDER_ID", "image-urls", "USD"} {
		fmt.Println(schema.GoName(name))
	}
	// Output:
	// OrderID
	// OrderID
	// OrderID
	// ImageURLs
	// USD
}
