"""Does with the honcho-ai client what TestHonchoSendsWhatItsOwnClientDoes does with Assay's."""
import sys

from honcho import Honcho, Peer
from honcho.api_types import SessionPeerConfig

client = Honcho(base_url=sys.argv[1], api_key="key", workspace_id="w", max_retries=0)
owner, agent = Peer("owner", client), Peer("assay", client)
session = client.session(
    "c1", peers=[("owner", SessionPeerConfig(observe_me=True)), ("assay", SessionPeerConfig(observe_me=False))]
)
session.add_messages([
    owner.message("Thé & <cake>?", created_at="2030-01-02T03:04:05Z"),
    agent.message("Yes.", created_at="2030-01-02T03:04:06Z"),
])
context = owner.context(search_query="thé & cake?", max_conclusions=12)
print("\n".join(context.peer_card + [context.representation]), end="")
session.delete()
