package config

// Web holds the [web] table.
type Web struct{}

func defaultWeb() Web { return Web{} }

func (*Web) fields() []field { return nil }
