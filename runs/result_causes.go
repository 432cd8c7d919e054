package runs

// Cause says why a run shows a symptom, and what to change. Package runs/cause finds them.
type Cause struct {
	// Name identifies the cause, as in "nack-not-counted". It is "unexplained" if no known cause fits.
	Name string `json:"name"`
	// Symptom is the most harmful one that it explains in this run, such as "loop".
	Symptom string `json:"symptom"`
	// Text explains it with this run's figures. If Try is empty, it also says what else would help.
	Text string `json:"text"`
	// Messages are those that show the symptom. The list is empty if the symptom is not about single messages.
	Messages []int `json:"messages"`
	// Try holds the knobs to change. It is empty if no knob helps.
	Try Knobs `json:"try"`
	// Remedy says what Try means on the broker or in a client or, with no Try, what to change in the user's own app.
	// Price says what that costs, if anything.
	Remedy string `json:"remedy,omitempty"`
	Price  string `json:"price,omitempty"`
}
