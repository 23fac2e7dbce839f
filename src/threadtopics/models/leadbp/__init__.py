"""LeadBP, the default model."""

from threadtopics.models.leadbp.model import LeadBP

__all__ = ["LeadBP"]
