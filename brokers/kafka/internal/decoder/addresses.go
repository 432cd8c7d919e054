package decoder

import "github.com/twmb/franz-go/pkg/kmsg"

// redirect replaces each node's address in a response, and reports whether there was any. A client that learns
// a real address from any one of these responses goes past the proxy, and nothing shows it.
func redirect(received kmsg.Response, to func(Address) Address) (changed bool) {
	replace := func(host *string, port *int32) {
		if *host == "" || *port <= 0 {
			return // as beside an error
		}
		listener := to(Address{Host: *host, Port: *port})
		*host = listener.Host
		*port = listener.Port
		changed = true
	}
	switch response := received.(type) {
	case *kmsg.MetadataResponse:
		for i := range response.Brokers {
			replace(&response.Brokers[i].Host, &response.Brokers[i].Port)
		}
	case *kmsg.FindCoordinatorResponse:
		replace(&response.Host, &response.Port)
		for i := range response.Coordinators {
			replace(&response.Coordinators[i].Host, &response.Coordinators[i].Port)
		}
	case *kmsg.DescribeClusterResponse:
		for i := range response.Brokers {
			replace(&response.Brokers[i].Host, &response.Brokers[i].Port)
		}
	// The rest name a node when a partition's leader has changed.
	case *kmsg.FetchResponse:
		for i := range response.Brokers {
			replace(&response.Brokers[i].Host, &response.Brokers[i].Port)
		}
	case *kmsg.ProduceResponse:
		for i := range response.Brokers {
			replace(&response.Brokers[i].Host, &response.Brokers[i].Port)
		}
	case *kmsg.ShareFetchResponse:
		for i := range response.NodeEndpoints {
			replace(&response.NodeEndpoints[i].Host, &response.NodeEndpoints[i].Port)
		}
	case *kmsg.ShareAcknowledgeResponse:
		for i := range response.NodeEndpoints {
			replace(&response.NodeEndpoints[i].Host, &response.NodeEndpoints[i].Port)
		}
	}
	return changed
}
