package api

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/text"
)

const (
	maxMessages  = 2000
	maxTextBytes = 2 << 20
	maxImages    = 20
)

// message is one of Chat Completions' messages, or one of Responses' input items.
type message struct {
	Type    string  `json:"type"`
	ID      string  `json:"id"`
	Role    string  `json:"role"`
	Content content `json:"content"`
}

// input is a list of messages, or the text of one from the user.
type input []message

func (in *input) UnmarshalJSON(data []byte) error {
	if !isString(data) {
		return json.Unmarshal(data, (*[]message)(in))
	}
	*in = input{{Role: "user"}}
	return json.Unmarshal(data, &(*in)[0].Content)
}

// content is a list of parts, or the text of one.
type content []part

func (c *content) UnmarshalJSON(data []byte) error {
	if !isString(data) {
		return json.Unmarshal(data, (*[]part)(c))
	}
	*c = content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

type part struct {
	Type     string    `json:"type"`
	Text     string    `json:"text"`
	Refusal  string    `json:"refusal"`
	ImageURL reference `json:"image_url"`
}

// reference is a string, or an object that holds it as its url or id.
type reference string

func (r *reference) UnmarshalJSON(data []byte) error {
	if isString(data) {
		return json.Unmarshal(data, (*string)(r))
	}
	var object struct{ URL, ID string }
	err := json.Unmarshal(data, &object)
	*r = reference(cmp.Or(object.URL, object.ID))
	return err
}

func isString(data []byte) bool { return bytes.HasPrefix(data, []byte(`"`)) }

// sortMessages splits a client's messages into its instructions, the earlier messages and the request.
func sortMessages(param, instructions string, messages []message) (request app.APIRequest, err error) {
	if len(messages) > maxMessages {
		return request, invalid(param, "there are %d messages, and the limit is %d.", len(messages), maxMessages)
	}
	var spoken []app.Said
	orders, size, images := []string{instructions}, len(instructions), 0
	for i, m := range messages {
		said, err := m.read(fmt.Sprintf("%s[%d]", param, i))
		if err != nil {
			return request, err
		}
		size, images = size+len(said.Text), images+len(said.Images)
		if said.Role == "system" || said.Role == "developer" {
			orders = append(orders, said.Text)
		} else {
			spoken = append(spoken, said)
		}
	}
	last := len(spoken) - 1
	switch {
	case size > maxTextBytes:
		return request, refuse(http.StatusRequestEntityTooLarge, "text_too_large", "%s: the text is longer than the limit of %d KiB.", param, maxTextBytes>>10).of(param)
	case images > maxImages:
		return request, invalid(param, "there are %d images, and the limit is %d.", images, maxImages)
	case last < 0 || spoken[last].Role != "user":
		return request, invalid(param, "it must end with a message from the user.")
	case strings.TrimSpace(spoken[last].Text) == "" && len(spoken[last].Images) == 0:
		return request, invalid(param, "the user's last message is empty.")
	}
	request.Instructions = strings.TrimSpace(strings.Join(orders, "\n\n"))
	request.Thread.Earlier, request.Message = spoken[:last], spoken[last]
	return request, nil
}

func (m message) read(param string) (app.Said, error) {
	said := app.Said{Role: m.Role}
	if m.Type != "" && m.Type != "message" {
		return said, unsupported(param+".type", "only messages are taken. Assay runs its own tools.")
	}
	switch m.Role {
	case "system", "developer", "user", "assistant", "tool", "function":
	default:
		return said, invalid(param+".role", "%q is not one of system, developer, user, assistant and tool.", text.Line(m.Role, 40))
	}
	var texts []string
	for i, p := range m.Content {
		switch at := fmt.Sprintf("%s.content[%d]", param, i); p.Type {
		case "text", "input_text", "output_text", "refusal":
			texts = append(texts, cmp.Or(p.Text, p.Refusal))
		case "image_url", "input_image":
			if m.Role != "user" {
				return said, unsupported(at, "only the user's messages may hold images.")
			}
			image, err := readImage(at, string(p.ImageURL))
			if err != nil {
				return said, err
			}
			said.Images = append(said.Images, image)
		default:
			return said, unsupported(at, "only text and images are taken. Put a file in the workspace, and name it.")
		}
	}
	said.Text = strings.Join(texts, "\n")
	return said, nil
}

// readImage fetches nothing: a client must not be able to aim the server at an address.
func readImage(param, url string) (llm.Image, error) {
	kind, encoded, _ := strings.Cut(url, ",")
	if !strings.HasPrefix(kind, "data:") || !strings.HasSuffix(kind, ";base64") {
		return llm.Image{}, unsupported(param, "Assay fetches no image. Send it as a data: URL in base64.")
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=\r\n"))
	if err != nil {
		return llm.Image{}, invalid(param, "the image is not in base64: %v.", err)
	}
	image, err := app.PictureIn(data)
	if err != nil {
		return image, invalid(param, "the image %v. Give a PNG, JPEG, GIF or WebP of at most 5 MiB.", err)
	}
	return image, nil
}
