//go:build kafka || rabbitmq

package main

// parkingOdds replace stumbleOdds behind a broker, so that some keys are always parked.
const parkingOdds = 500
