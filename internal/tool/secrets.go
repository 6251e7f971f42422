package tool

import "context"

type secretsKey struct{}

// WithSecrets sets the variables that Secrets reports.
func WithSecrets(ctx context.Context, pairs []string) context.Context {
	return context.WithValue(ctx, secretsKey{}, pairs)
}

// Secrets returns the NAME=value pairs that this one call has been granted.
func Secrets(ctx context.Context) []string {
	pairs, _ := ctx.Value(secretsKey{}).([]string)
	return pairs
}
