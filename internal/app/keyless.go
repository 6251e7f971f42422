package app

import (
	"context"

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/llm"
)

// keyless stands for a model whose key is missing.
type keyless struct {
	model config.Model
	err   error
}

func (k keyless) Stream(context.Context, llm.Request, func(llm.Delta)) (llm.Reply, error) {
	return llm.Reply{}, k.err
}

func (k keyless) Info(context.Context) llm.Info {
	return llm.Info{Provider: k.model.Provider, Name: k.model.Name, ContextWindow: k.model.ContextWindow}
}
