package outbox

// fillGaps completes the results of a batch. Those that are nil belong to the
// messages that were passed on, and answers has what became of them, in order.
func fillGaps(results, answers []error) {
	for i, err := range results {
		if err == nil {
			results[i], answers = answers[0], answers[1:]
		}
	}
}
