package appcheck

import (
	"strings"
	"testing"

	"ackscope/internal/traffic"
)

// subscriptions reads labels. One that begins with ~ is private, and one that begins with + is secondary.
func subscriptions(labels string) (all []traffic.Subscription) {
	for label := range strings.FieldsSeq(labels) {
		s := traffic.Subscription{Private: label[0] == '~', Secondary: label[0] == '+'}
		s.Queue, s.Group, _ = strings.Cut(strings.TrimLeft(label, "~+"), "/")
		all = append(all, s)
	}
	return all
}

func TestTheWorkQueueIsWhatIsLeft(t *testing.T) {
	getsDeadLetters := func(queue, of string) bool { return queue == "graveyard" && of == "orders" }
	for _, c := range []struct{ consumed, named, want string }{
		{"~pidbox ~celeryev celery", "", "celery"},
		{"orders.DQ orders", "", "orders"},
		{"orders-retry-0/billing-retry-0 orders-dlt/billing-dlt orders/billing", "", "orders/billing"},
		{"ORDERS/billing ORDERS/billingDlq dead-letters", "", "ORDERS/billing, dead-letters"},
		{"orders dlq retry_queue_orders", "", "orders"},
		{"orders graveyard", "", "orders"},
		{"+health ORDERS/billing", "", "ORDERS/billing"},
		{"+orders.*", "", "orders.*"},
		{"error-reports", "", "error-reports"},
		{"error-reports error-reports.retry", "", "error-reports"},

		{"orders orders.priority", "", "orders, orders.priority"},
		{"orders error-reports", "", "error-reports, orders"},
		{"~amq.gen-1", "", ""},

		{"orders invoices", "invoices", "invoices"},
		{"orders/billing orders/shipping", "shipping", "orders/shipping"},
		{"orders orders.DQ", "orders.DQ", "orders.DQ"},
		{"~events", "events", "events"},
		{"orders", "order", ""},
	} {
		if got := labelsOf(candidates(subscriptions(c.consumed), c.named, getsDeadLetters)); got != c.want {
			t.Errorf("of %s, with --queue %q, it takes %q; want %q", c.consumed, c.named, got, c.want)
		}
	}
}
