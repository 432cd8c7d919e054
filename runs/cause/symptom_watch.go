package cause

import (
	"strings"

	"ackscope/runs"
)

// suspicions gives a subject for each warning of a watch that suspects the symptom. A watch sees figures and
// seldom messages, so these stand in where no message was found with it.
func (r *reader) suspicions(symptom symptom, alreadyFound group) (found group) {
	if len(alreadyFound) > 0 {
		return nil
	}
	for _, warning := range runs.InForce(r.result.Warnings) {
		if suspectedBy(warning) == symptom {
			found = append(found, subject{reader: r, symptom: symptom, size: 1, warning: warning})
		}
	}
	return found
}

// The names of a watch's warnings.
const (
	warnsOfRedeliveries = "redeliveries"
	warnsOfRejections   = "no ack"
	warnsOfAckFloor     = "floor"
	warnsOfNoMember     = "no member"
	warnsOfStall        = "stuck" // on Kafka, the partition's name follows
	warnsOfStalledJobs  = "stalled jobs"
	warnsOfDeadLetters  = "dead letters"
)

func suspectedBy(warning runs.Warning) symptom {
	switch name := warning.Name; {
	case name == warnsOfRejections && strings.Contains(warning.Text, "no dead-letter exchange"):
		return loss
	case name == warnsOfRedeliveries || name == warnsOfRejections || name == warnsOfAckFloor:
		return loop
	case name == warnsOfNoMember || strings.HasPrefix(name, warnsOfStall):
		return block
	case name == warnsOfStalledJobs:
		return duplicate
	case name == warnsOfDeadLetters:
		return deadLetter
	}
	return ""
}
