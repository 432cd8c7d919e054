// Package awslogin finds the user's AWS credentials through the SDK's usual chain.
// It is only for a user who has named AWS.
package awslogin

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/logging"

	"ackscope/brokers"
	"ackscope/internal/debuglog"
)

// Load reads the user's environment and files.
func Load(ctx context.Context, options ...func(*config.LoadOptions) error) (aws.Config, error) {
	settings, err := config.LoadDefaultConfig(ctx, append(options, config.WithLogger(logging.Nop{}))...)
	if err != nil {
		return settings, brokers.Invalid("the AWS configuration cannot be read: %w; check AWS_PROFILE and ~/.aws", err)
	}
	return settings, nil
}

// Credentials gives those that hold now, and hides them from the debug log.
func Credentials(ctx context.Context, settings aws.Config) (aws.Credentials, error) {
	found, err := settings.Credentials.Retrieve(ctx)
	if err != nil {
		// The SDK's own error may quote what a credential process has printed.
		return found, brokers.Denied("the AWS SDK finds no credentials that work; set AWS_PROFILE, or " +
			"AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or run `aws sso login`")
	}
	debuglog.Hide(found.SecretAccessKey, found.SessionToken)
	return found, nil
}
