package sqs

import (
	"errors"
	"strings"
	"testing"

	"ackscope/brokers"
)

func TestOnlyARegionOrAnEndpointOfAWSIsAWS(t *testing.T) {
	for text, want := range map[string]address{
		"eu-west-1":                            {region: "eu-west-1"},
		"US-GOV-EAST-1":                        {region: "us-gov-east-1"},
		"https://sqs.eu-west-1.amazonaws.com/": {region: "eu-west-1", endpoint: "https://sqs.eu-west-1.amazonaws.com"},
		"https://sqs.us-east-2.api.aws":        {region: "us-east-2", endpoint: "https://sqs.us-east-2.api.aws"},
		"http://127.0.0.1:9324":                {endpoint: "http://127.0.0.1:9324"},
		"https://vpce-1.sqs.us-east-2.vpce.amazonaws.com": {
			region: "us-east-2", endpoint: "https://vpce-1.sqs.us-east-2.vpce.amazonaws.com",
		},
		// A host that only looks like AWS gets no credentials.
		"https://sqs.us-east-1.amazonaws.com.example":  {endpoint: "https://sqs.us-east-1.amazonaws.com.example"},
		"http://ec2-1.eu-west-1.compute.amazonaws.com": {endpoint: "http://ec2-1.eu-west-1.compute.amazonaws.com"},
		"https://sqs.s3.eu-west-1.amazonaws.com":       {endpoint: "https://sqs.s3.eu-west-1.amazonaws.com"},
	} {
		if got, err := parseAddress(text); got != want || err != nil {
			t.Errorf("%s is read as %+v, %v; want %+v", text, got, err, want)
		}
	}
}

func TestABadAddressSaysHowToWriteIt(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "write it as REGION",
		"localhost:9324":                     "http://HOST:PORT",
		"eu-west":                            "such as eu-west-1",
		"http://key:secret@localhost":        "takes no login",
		"https://queue.amazonaws.com":        "names no region",
		"http://sqs.eu-west-1.amazonaws.com": "write https://",
		"https://sqs.eu-west-1.amazonaws.com/123456789012/orders": "give only its endpoint, " +
			"https://sqs.eu-west-1.amazonaws.com",
	} {
		_, err := parseAddress(text)
		if !errors.Is(err, brokers.ErrInvalid) || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gives %v, want %q in it", text, err, want)
		}
	}
}

func FuzzAddress(f *testing.F) {
	f.Add("eu-west-1")
	f.Add("https://sqs.cn-north-1.amazonaws.com.cn:443/")
	f.Add("http://[::1]:9324?x")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := parseAddress(text)
		if err == nil && got.isAWS() && got.endpoint != "" && !strings.Contains(strings.ToLower(got.endpoint), "aws") {
			t.Errorf("%q would be sent the user's credentials", text)
		}
		if err != nil && !errors.Is(err, brokers.ErrInvalid) {
			t.Errorf("%q gives %v", text, err)
		}
	})
}
