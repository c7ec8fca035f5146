package events_test

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/outboxgen/outboxgen/templates/outbox/events"
)

func ExampleDate() {
	due, err := json.Marshal(events.Date{Year: 2027, Month: time.January, Day: 2})
	fmt.Println(string(due), err)

	_, err = events.Date{Year: 2027, Month: time.February, Day: 30}.MarshalText()
	fmt.Println(err)
	// Output:
	// "2027-01-02" <nil>
	// 2027-02-30 is not a date
}

func ExampleDateOf() {
	evening := time.Date(2027, time.January, 2, 20, 0, 0, 0, time.UTC)
	hanoi := time.FixedZone("", 7*60*60)
	fmt.Println(events.DateOf(evening), events.DateOf(evening.In(hanoi)))
	// Output: 2027-01-02 2027-01-03
}

func ExampleMaybe() {
	var absent events.Maybe[string]
	for _, note := range []events.Maybe[string]{absent, events.Null[string](), events.Some("fragile")} {
		if text, ok := note.Get(); ok {
			fmt.Println("set the note to", text)
		} else if note.IsNull() {
			fmt.Println("clear the note")
		} else {
			fmt.Println("keep the note")
		}
	}
	// Output:
	// keep the note
	// clear the note
	// set the note to fragile
}
