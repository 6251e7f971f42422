package post

import "github.com/assay-agent/assay/internal/gateway/chat"

// reader holds the owner whose private chat that is.
func (s *Store) reader(platform, id string) Slot[chat.Sender] {
	return SlotOf[chat.Sender](s, "reader", platform, id)
}

// NotePrivateHome records that an owner has written in private.
func (s *Store) NotePrivateHome(platform, id string, owner chat.Sender) error {
	if homes, err := s.Homes(platform).Get(); err != nil || homes.Private != nil && homes.Private.Chat == id {
		return err
	}
	if err := s.reader(platform, id).Set(chat.Sender{ID: owner.ID, Alias: owner.Alias}); err != nil {
		return err
	}
	return s.Homes(platform).Change(func(homes *Homes) { homes.Private = &Place{platform, chat.Address{Chat: id}} })
}

// DropHomes keeps deliveries from the private chats of those who are owners no longer.
func (s *Store) DropHomes(platform string, former func(chat.Sender) bool) error {
	homes, err := s.Homes(platform).Get()
	if err != nil {
		return err
	}
	for _, home := range []**Place{&homes.Chosen, &homes.Private} {
		if *home == nil {
			continue
		}
		if reader, err := s.reader(platform, (*home).Chat).Get(); err != nil {
			return err
		} else if reader.ID != "" && former(reader) {
			*home = nil
		}
	}
	return s.Homes(platform).Set(homes)
}
