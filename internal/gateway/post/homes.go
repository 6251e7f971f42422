package post

import "github.com/assay-agent/assay/internal/gateway/chat"

// reader holds the owner whose private chat that is.
func (s *Store) reader(platform, id string) Slot[chat.Sender] {
	return SlotOf[chat.Sender](s, "reader", platform, id)
}

// NoteOwner makes the private chat in which an owner has written a home, until it becomes a group.
func (s *Store) NoteOwner(place Place, owner chat.Sender) error {
	slot := s.Homes(place.Platform)
	homes, err := slot.Get()
	isHome := homes.Private != nil && homes.Private.Chat == place.Chat
	switch {
	case err != nil || isHome != place.Group:
		return err
	case place.Group:
		return slot.Change(func(homes *Homes) { homes.Private = nil })
	}
	if err := s.reader(place.Platform, place.Chat).Set(chat.Sender{ID: owner.ID, Alias: owner.Alias}); err != nil {
		return err
	}
	return slot.Change(func(homes *Homes) { homes.Private = &Place{place.Platform, chat.Address{Chat: place.Chat}} })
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
