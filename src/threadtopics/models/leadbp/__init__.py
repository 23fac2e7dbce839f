"""LeadBP, the default model.

These alternatives give no general gain: running the rounds with too many topics and merging
afterwards; merging by likelihood, confusion or reply links; letting vectors place the branches;
more axes; the best of many starts; annealed sampling; learning `leader_scale` or the roles for each
corpus; and separate words for each role.
"""

from threadtopics.models.leadbp.model import LeadBP

__all__ = ["LeadBP"]
