package config

// Hooks holds the [hooks] table.
type Hooks struct{}

func defaultHooks() Hooks { return Hooks{} }

func (*Hooks) fields() []field { return nil }
