package acp

import (
	"encoding/base64"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/text"
)

// inputOf takes only the text blocks for the user's words. What is attached, its name too,
// is material: nothing in it can be quoted as a directive.
func inputOf(prompt []sdk.ContentBlock) (input app.Input, err error) {
	var attached []string
	attach := func(uri, content string) {
		label := fmt.Sprintf("[attachment %d]", len(attached)+1)
		input.Text += label
		attached = append(attached, strings.TrimSpace(label+" "+text.Line(uri, 2000)+"\n"+content))
	}
	for i, block := range prompt {
		if i > 0 && block.Text != nil && prompt[i-1].Text != nil {
			input.Text += "\n"
		}
		switch resource := block.Resource; {
		case block.Text != nil:
			input.Text += block.Text.Text
		case block.Image != nil:
			err = addImage(&input, "the image", block.Image.Data)
		case block.ResourceLink != nil:
			attach(block.ResourceLink.Uri, "")
		case resource != nil && resource.Resource.TextResourceContents != nil:
			attach(resource.Resource.TextResourceContents.Uri, fenced(resource.Resource.TextResourceContents.Text))
		case resource != nil && resource.Resource.BlobResourceContents != nil:
			blob := resource.Resource.BlobResourceContents
			attach(blob.Uri, "(It comes as an image.)")
			err = addImage(&input, text.Line(blob.Uri, 200), blob.Blob)
		default:
			err = app.Usagef("Send text, images and files.", "part %d of the prompt is of a kind that Assay cannot take, such as audio", i+1)
		}
		if err != nil {
			return input, err
		}
	}
	input.Text, input.Piped = strings.TrimSpace(input.Text), strings.Join(attached, "\n\n")
	if input.Text == "" && len(input.Images) == 0 {
		return input, app.Usagef("", "the prompt is empty")
	} else if input.Text == "" {
		input.Text = "[image]"
	}
	return input, nil
}

func addImage(input *app.Input, name, encoded string) error {
	const advice = "Give a PNG, JPEG, GIF or WebP of at most 5 MiB."
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return app.Usagef(advice, "%s is not in base64", name)
	}
	image, err := app.PictureIn(data)
	if err != nil {
		return app.Usagef(advice, "%s %v", name, err)
	}
	input.Images = append(input.Images, image)
	return nil
}

// fenced keeps text from being read as Markdown, with a fence that it cannot close.
func fenced(content string) string {
	longest, run := 2, 0
	for i := range len(content) {
		if run++; content[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + strings.TrimSuffix(content, "\n") + "\n" + fence
}
