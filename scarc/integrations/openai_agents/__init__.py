"""Gates the tools of an OpenAI Agents agent."""

from scarc.integrations.openai_agents.agent import protect

__all__ = ["protect"]
