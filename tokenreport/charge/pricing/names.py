"""A model's name as it was logged -> the names under which the price list may hold it."""

from msgspec import Struct

from tokenreport.support.patterns import regex

_SAME_PRICE_AS = {"claude-mythos-5": "claude-fable-5", "claude-mythos-5-1": "claude-fable-5-1"}
# What frameworks write before a name, as `prefix/name` or `prefix:name`, and the list's id for that provider.
_PROVIDERS = {
    "anthropic": "anthropic",
    "azure": "azure",
    "azure_ai": "azure",
    "azure_openai": "azure",
    "azureai": "azure",
    "amazon-bedrock": "aws",
    "bedrock": "aws",
    "bedrock_converse": "aws",
    "fireworks_ai": "fireworks",
    "gemini": "google",
    "google": "google",
    "google-gla": "google",
    "google-vertex": "google",
    "google_genai": "google",
    "google_vertexai": "google",
    "grok": "x-ai",
    "mistralai": "mistral",
    "models": "google",
    "moonshot": "moonshotai",
    "openai": "openai",
    "openai-chat": "openai",
    "openai-codex": "openai",
    "openai-responses": "openai",
    "together_ai": "together",
    "vertex": "google",
    "vertex_ai": "google",
}
# These pass a call on, or name one of a provider's APIs. The rest of the name says whose price applies.
_RELAYS = frozenset({"litellm", "litellm_proxy", "gateway", "openai-api", "converse", "invoke", "responses"})
_API_MAKERS = frozenset({"anthropic", "google", "mistral", "openai"})

_PREFIXED = regex(r"(?P<prefix>[a-z][\w.-]*)/(?P<rest>.+)|(?P<word>[a-z][a-z_-]*):(?P<after>.+)")
_VERTEX_PATH = regex(r"(?:^|/)publishers/[^/]+/models/(?P<name>.+)")
_BEDROCK_ARN = regex(r"arn:aws[a-z-]*:bedrock:[^/]*:(?:inference-profile|foundation-model)/(?P<name>.+)")
_BEDROCK_ID = regex(r"([a-z-]+\.)?(anthropic|amazon|meta|mistral|cohere|deepseek|openai|qwen)\.[a-z]")
_FINE_TUNE = regex(r"ft:(?P<base>[^:]+)|(?P<azure_base>gpt-[^:/]+?)\.ft-")
_CLOSED_MODEL = regex(r"/(?P<name>(?:claude-|gemini-|gpt-\d)[\w.-]*)$")
_LOCAL_TAG = regex(r"[\w.-]+:(?:latest|[\d.x]+b\b.*)")  # as in deepseek-r1:8b
_RELEASE_DATE = regex(r"[-@]\d{4}-?\d{2}-?\d{2}$")
_DOTTED_CLAUDE = regex(r"^(claude-(?:[a-z]+-)?\d)\.(?=\d)")
_LONGEST_NAME = 400


class ListedName(Struct, frozen=True):
    name: str
    provider: str | None  # None leaves it to the list


def plain_name(model: str) -> str:
    """Drop any mark for the context window, such as `[1m]`, from a model's name."""
    return model.lower().partition("[")[0].strip()


def without_release_date(name: str) -> str:
    return _RELEASE_DATE.sub("", name)


def is_named_free(model: str) -> bool:
    return plain_name(model).endswith(("-free", ":free"))


def listed_names(model: str) -> list[ListedName]:
    """Likeliest first."""
    name = plain_name(model)[:_LONGEST_NAME]
    names = _listed_names(name, None)
    # An unknown prefix is dropped only from a model that its maker alone serves: any other may be running locally.
    if found := _CLOSED_MODEL.search(name):
        names += _listed_names(found["name"], None)
    return names


def _listed_names(name: str, provider: str | None) -> list[ListedName]:
    if found := _FINE_TUNE.match(name):
        # The rest is the customer's own words, which must not match another model.
        return [ListedName(f"ft:{found['base'] or found['azure_base']}", "openai")]
    if found := _VERTEX_PATH.search(name):
        return [ListedName(found["name"], "google")]
    if found := _BEDROCK_ARN.match(name):
        return [ListedName(found["name"], "aws")]
    if provider is None and _LOCAL_TAG.fullmatch(name):
        return []
    if name.startswith("accounts/fireworks/"):
        return [ListedName(name, "fireworks")]
    if found := _PREFIXED.fullmatch(name):
        prefix, rest = found["prefix"] or found["word"], found["rest"] or found["after"]
        if prefix in _RELAYS:
            return _listed_names(rest, provider)
        if prefix == "openrouter":
            return [ListedName(rest, "openrouter")]
        # In `anthropic/bedrock/ID` the second word is the provider. In `groq/openai/ID` it is part of Groq's id.
        if provider and not (provider in _API_MAKERS and prefix in _PROVIDERS):
            return [ListedName(name, provider)]
        names = _listed_names(rest, _PROVIDERS.get(prefix, prefix))
        return [ListedName(name, "openrouter"), *names] if found["prefix"] and not provider else names
    if provider in (None, "anthropic"):
        name = _DOTTED_CLAUDE.sub(r"\1-", name)
    name = _SAME_PRICE_AS.get(name, name)
    if provider:
        return [ListedName(name, provider)]
    if _BEDROCK_ID.match(name):
        return [ListedName(name, "aws")]
    if "@" in name:
        return [ListedName(name, "google")]
    if name.startswith("glm-"):  # the list would take the rates of mainland China, converted from yuan
        return [ListedName(name, "zai"), ListedName(name, None)]
    return [ListedName(name, None), ListedName(name, "openai")]
