package sqs

import (
	"net/url"
	"regexp"
	"strings"

	"ackscope/brokers"
	"ackscope/runs"
)

const (
	addressForm = "REGION, such as eu-west-1, or http://HOST:PORT"

	// What answers where it is not AWS.
	elasticMQ        = "ElasticMQ"
	unknownImitation = "SQS-imitation"
)

var (
	regionForm = regexp.MustCompile(`^[a-z]{2,4}(-[a-z]+)+-\d+$`)
	// sqsHost leaves out the other hosts under amazonaws.com, such as an EC2 machine, which anybody may run.
	sqsHost = regexp.MustCompile(
		`^(([a-z0-9-]+\.)?sqs(-fips)?\.[a-z0-9-]+(\.vpce)?|([a-z0-9-]+\.)?queue)\.(amazonaws\.com(\.cn)?|api\.aws)$`)
)

// address is what --sqs names.
type address struct {
	// region is set only for AWS. Only then are the user's credentials read.
	region string
	// endpoint is empty if the SDK is to find it from the region.
	endpoint string
}

func (a address) isAWS() bool { return a.region != "" }

// parseAddress reads a region, or the URL of an endpoint.
func parseAddress(text string) (address, error) {
	if region := strings.ToLower(text); regionForm.MatchString(region) {
		return address{region: region}, nil
	}
	parsed, err := url.Parse(text)
	if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Hostname() == "" {
		return address{}, brokers.Invalid("not a region or an endpoint; write it as %s", addressForm)
	}
	if strings.Contains(text, "@") {
		return address{}, brokers.Invalid("an endpoint takes no login; leave it out. " +
			"For AWS, credentials come from AWS_PROFILE and the SDK's other usual places")
	}
	endpoint := parsed.Scheme + "://" + parsed.Host
	if strings.Trim(parsed.Path, "/") != "" || parsed.RawQuery != "" {
		return address{}, brokers.Invalid("this looks like a queue's URL; give only its endpoint, %s", endpoint)
	}
	host := strings.TrimSuffix(strings.ToLower(parsed.Hostname()), ".")
	if !sqsHost.MatchString(host) {
		return address{endpoint: endpoint}, nil
	}
	if parsed.Scheme != "https" {
		return address{}, brokers.Invalid("your session token would go to AWS in plain text; write https://%s", host)
	}
	for label := range strings.SplitSeq(host, ".") {
		if regionForm.MatchString(label) {
			return address{region: label, endpoint: endpoint}, nil
		}
	}
	return address{}, brokers.Invalid("the endpoint %s names no region; give the region instead, such as us-east-1", host)
}

func resolve(at brokers.Endpoint) (_ brokers.Endpoint, notes []string, _ error) {
	parsed, err := parseAddress(at.Address)
	if err != nil {
		return at, nil, err
	}
	if parsed.isAWS() {
		return at, []string{"this is AWS, which charges for requests, with the credentials that its SDK finds"}, nil
	}
	return at, nil, nil
}

// imitationAt goes by the address alone. A dial may find out more.
func imitationAt(at brokers.Endpoint) string {
	if at.Source == runs.Lab {
		return elasticMQ
	}
	if parsed, err := parseAddress(at.Address); err == nil && !parsed.isAWS() && at.Source == runs.Remote {
		return unknownImitation
	}
	return ""
}
